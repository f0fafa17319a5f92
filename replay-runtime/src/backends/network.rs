//! What the three servers' drivers share.

use std::time::Duration;

use sha2::{Digest, Sha256};

use crate::contract::{Error, ErrorKind, Result};

const DIAL_TIMEOUT: Duration = Duration::from_secs(5);

/// Gives up on a server that neither accepts nor refuses.
pub async fn dial_in_time<T>(dial: impl Future<Output = Result<T>>) -> Result<T> {
    tokio::time::timeout(DIAL_TIMEOUT, dial).await.unwrap_or_else(|_| {
        Err(Error::new(ErrorKind::Unavailable, format!("no answer in {DIAL_TIMEOUT:?}")))
    })
}

/// A client library's error. If the link was `cut`, the outcome of the call is unknown.
pub fn failure(cut: bool, error: impl std::error::Error) -> Error {
    Error { kind: if cut { ErrorKind::Unavailable } else { ErrorKind::Other }, ..error.into() }
}

/// Stands for text of any length where a server limits the length or bends the comparison.
pub fn digest(text: &str) -> [u8; 32] {
    Sha256::digest(text).into()
}

/// For libraries that use the default provider, and panic if there are two to choose from.
pub fn choose_tls_provider() {
    // It fails if the program has made its choice, which then stands.
    let _ = tls_provider().install_default();
}

#[allow(deprecated, reason = "ring has no post-quantum key exchange, but builds much faster")]
pub fn tls_provider() -> rustls::crypto::CryptoProvider {
    rustls::crypto::ring::default_provider()
}

/// The system's certificate authorities, or those in `SSL_CERT_FILE` or `SSL_CERT_DIR`.
#[cfg(any(feature = "postgres", feature = "mysql"))]
pub fn trusted_roots() -> Result<Vec<rustls::pki_types::CertificateDer<'static>>> {
    let mut found = rustls_native_certs::load_native_certs();
    match found.errors.pop() {
        Some(error) if found.certs.is_empty() => Err(error.into()),
        _ => Ok(found.certs),
    }
}
