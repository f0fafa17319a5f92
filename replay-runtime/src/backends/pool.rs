use std::sync::{Mutex, MutexGuard};

use tokio::sync::Semaphore;

use crate::contract::{ErrorKind, Result};

/// How many links one database has open at most, well below what servers allow by default.
const SIZE: usize = 12;

/// Links that are between calls.
pub struct Pool<L> {
    idle: Mutex<Vec<L>>,
    permits: Semaphore,
}

impl<L> Pool<L> {
    pub fn new() -> Self {
        Self { idle: Mutex::default(), permits: Semaphore::new(SIZE) }
    }

    /// Lends a link to `work`. If that fails or is abandoned, the link is closed.
    pub async fn lend<T>(
        &self,
        dial: impl AsyncFnOnce() -> Result<L>,
        work: impl AsyncFnOnce(&mut L) -> Result<T>,
    ) -> Result<T> {
        let _permit = self.permits.acquire().await?;
        let idle = self.idle().pop();
        let mut link = match idle {
            Some(link) => link,
            None => dial().await?,
        };
        let result = work(&mut link).await;
        match &result {
            Ok(_) => self.idle().push(link),
            // What cut this link may have cut the others.
            Err(error) if error.kind == ErrorKind::Unavailable => self.idle().clear(),
            Err(_) => {}
        }
        result
    }

    fn idle(&self) -> MutexGuard<'_, Vec<L>> {
        crate::process::lock(&self.idle)
    }
}
