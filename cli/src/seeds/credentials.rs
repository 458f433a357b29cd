//! Keeps credentials out of URLs, where records would show them, and with the site they are for.

use percent_encoding::percent_decode_str;
use trawlnet_proto::{Header, Spec};
use trawlnet_shared::{spec::unaddressed_credential, urls::domain_of};
use url::Url;

use crate::{
    error::{Error, Result},
    options::basic_login,
};

/// Every request is checked against each of a crawl's headers.
const MAX_HEADERS: usize = 1000;

#[derive(Default)]
pub struct Credentials {
    first_domain: Option<String>,
}

impl Credentials {
    /// A seed's `user:password@` becomes a header for its host and port.
    pub fn take_in(&mut self, seed: &Url, spec: &mut Spec) -> Result<()> {
        let (headers, host) = (&mut spec.access.get_or_insert_default().headers, seed.host_str().unwrap_or_default());
        if let Some(name) = unaddressed_credential(headers)
            && self.first_domain.get_or_insert_with(|| domain_of(host).into()) != domain_of(host)
        {
            return Err(Error::Usage(format!(
                "the seeds are on several domains, and each would get the {name} header; name its host, like --header '{}={name}: …'",
                self.first_domain.as_deref().unwrap_or_default()
            )));
        }
        if !seed.username().is_empty() || seed.password().is_some() {
            let login = format!("{}:{}", seed.username(), seed.password().unwrap_or_default());
            let header = Header {
                host: format!("{host}:{}", seed.port_or_known_default().unwrap_or_default()),
                name: "Authorization".into(),
                value: basic_login(&Vec::from_iter(percent_decode_str(&login))),
            };
            match headers.iter().find(|known| (&known.host, &known.name) == (&header.host, &header.name)) {
                Some(known) if *known == header => {}
                Some(_) => {
                    return Err(Error::Usage(format!(
                        "the seeds give two logins for {}; crawl each on its own",
                        header.host
                    )));
                }
                None if headers.len() < MAX_HEADERS => headers.push(header),
                None => {
                    return Err(Error::Usage(format!(
                        "the seeds give logins for more than {MAX_HEADERS} hosts; split the list"
                    )));
                }
            }
        }
        Ok(())
    }
}
