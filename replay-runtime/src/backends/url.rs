//! Servers' URLs. No message here quotes one, because any part of a mistyped URL may be a password.

use std::env::{self, VarError};

#[derive(Clone, Copy, PartialEq)]
pub enum Product {
    Postgres,
    Redis,
    Mysql,
}

impl Product {
    const ALL: [Self; 3] = [Self::Postgres, Self::Redis, Self::Mysql];

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|product| product.name() == name)
    }

    pub fn name(self) -> &'static str {
        self.schemes()[0]
    }

    fn schemes(self) -> &'static [&'static str] {
        match self {
            Self::Postgres => &["postgres", "postgresql"],
            Self::Redis => &["redis", "rediss"],
            Self::Mysql => &["mysql"],
        }
    }

    fn default_port(self) -> &'static str {
        match self {
            Self::Postgres => "5432",
            Self::Redis => "6379",
            Self::Mysql => "3306",
        }
    }

    fn variable(self) -> String {
        format!("REPLAY_{}_URL", self.name().to_uppercase())
    }

    pub fn unset(self) -> String {
        format!("{} is not set", self.variable())
    }

    /// The URL in its variable. An empty one counts as none, which is how CI passes a missing secret.
    pub fn url(self) -> Result<Option<ServerUrl>, String> {
        let variable = self.variable();
        let text = match env::var(&variable) {
            Ok(text) if !text.trim().is_empty() => text,
            Ok(_) | Err(VarError::NotPresent) => return Ok(None),
            Err(VarError::NotUnicode(_)) => return Err(format!("{variable} is not UTF-8")),
        };
        if Self::of_url(text.trim()).is_none_or(|(product, _)| product != self) {
            return Err(format!("{variable} must start with {}://", self.name()));
        }
        ServerUrl::parse(&text).map(Some).map_err(|cause| format!("{variable}: {cause}"))
    }

    /// The product that a URL's scheme names, and what follows the scheme.
    fn of_url(text: &str) -> Option<(Self, &str)> {
        let (scheme, rest) = text.split_once("://")?;
        Self::ALL.into_iter().find(|p| p.schemes().contains(&scheme)).map(|p| (p, rest))
    }
}

pub struct ServerUrl {
    pub product: Product,
    /// For the client library alone: it holds the password.
    pub secret: String,
    /// `host:port`, unless the URL names a socket file or several hosts.
    pub address: Option<String>,
}

impl ServerUrl {
    pub fn parse(text: &str) -> Result<Self, String> {
        let text = text.trim();
        let (product, rest) = Product::of_url(text).ok_or(
            "a store's URL starts with sqlite:, postgres://, redis://, rediss:// or mysql://",
        )?;
        let (authority, tail) = rest.split_at(rest.find(['/', '?', '#']).unwrap_or(rest.len()));
        if tail.contains('@') || authority.matches('@').count() > 1 {
            return Err(
                "it is unclear where the URL's password ends; within a user name, password \
                        or parameter, write @ as %40, / as %2F, ? as %3F and # as %23"
                    .to_owned(),
            );
        }
        let host = authority.split_once('@').map_or(authority, |(_, host)| host);
        let (name, port) = match host.rsplit_once(':') {
            Some(parts) if !host.ends_with(']') => parts,
            _ => (host, product.default_port()),
        };
        let overridden = |parameter: &str| {
            ["host=", "hostaddr=", "port=", "socket="].iter().any(|key| parameter.starts_with(key))
        };
        let is_one_host = !name.is_empty()
            && !host.contains([',', '%'])
            && !tail.split(['?', '&']).any(overridden);
        if is_one_host && port.parse::<u16>().is_err() {
            return Err("the URL's port is not a number from 0 to 65535".to_owned());
        }
        let address = is_one_host.then(|| format!("{name}:{port}"));
        Ok(Self { product, secret: text.to_owned(), address })
    }

    /// What tells this database from others, and stays when its password changes.
    pub fn identity(&self) -> String {
        let (_, rest) = Product::of_url(&self.secret).expect("it has been parsed");
        let (login, rest) = rest.split_once('@').unwrap_or(("", rest));
        let user = login.split(':').next().unwrap_or_default();
        let kept = rest.split(['?', '&']).filter(|piece| !piece.starts_with("password="));
        [self.product.name(), user].into_iter().chain(kept).collect::<Vec<_>>().join(" ")
    }
}
