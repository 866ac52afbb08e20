//! UPnP's gateway protocol. Its client blocks, so each exchange has a thread of its own, and the
//! client bounds each in time and size.

use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::ops::RangeInclusive;
use std::time::Duration;

use igd_next::PortMappingProtocol::UDP;
use igd_next::{AddPortError, Gateway, GetExternalIpError, RequestError, SearchOptions};
use tokio::net::UdpSocket;
use tokio::task::spawn_blocking;

use super::lease::{Failure, Grantor, LEASE_SECONDS, Lease, Request, of_a_host};
use super::ssdp;

/// For the two documents that describe the service, from a slow router.
const DESCRIBE_WITHIN: Duration = Duration::from_secs(3);

/// How many other ports are tried if ours is taken. Some routers call every refusal a conflict.
const OTHER_PORTS: usize = 3;

/// The ports that no service is registered on.
const FREE_PORTS: RangeInclusive<u16> = 49152..=65535;

/// The only lease that some routers grant. Leaving removes it, but a crash leaves it behind.
const FOR_EVER: u32 = 0;

/// What the router's own pages call the mapping.
const LABEL: &str = "hobnob";

/// A router that gave us the `latest` lease need not be searched for, unless it has restarted.
pub(super) async fn map(request: Request, latest: Option<&Lease>) -> Result<Lease, Failure> {
    if let Some(Lease { grantor: Grantor::Upnp(service), .. }) = latest
        && service.addr.ip() == request.router
        && let Ok(lease) = add((**service).clone(), request).await
    {
        return Ok(lease);
    }
    if is_proxied(request.router) {
        tracing::debug!("UPnP is not tried, since it would go through the HTTP proxy");
        return Err(Failure::Silent);
    }
    let answer = ssdp::search(*request.inside.ip(), request.router).await.map_err(|error| {
        tracing::debug!(%error, "no router answers UPnP's search");
        Failure::Silent
    })?;
    let service = describe(&answer, request.router).await.map_err(|error| {
        tracing::debug!(%error, "the router's UPnP service can't be used");
        Failure::Garbled
    })?;
    add(service, request).await
}

pub(super) async fn remove(service: Gateway, port: u16) {
    if let Ok(Err(error)) = spawn_blocking(move || service.remove_port(UDP, port)).await {
        tracing::debug!(%error, "the router may have kept our mapping");
    }
}

/// igd-next obeys `http_proxy`, and has no way to be told not to.
fn is_proxied(router: Ipv4Addr) -> bool {
    let proxies = attohttpc::ProxySettings::from_env();
    format!("http://{router}/").parse().is_ok_and(|url| proxies.for_url(&url).is_some())
}

/// igd-next calls whoever answers its search. So it searches a loopback socket of ours, which
/// repeats the router's answer, and is allowed to call no address but the router's.
async fn describe(answer: &[u8], router: Ipv4Addr) -> io::Result<Gateway> {
    let loopback = SocketAddr::from((Ipv4Addr::LOCALHOST, 0));
    let repeater = UdpSocket::bind(loopback).await?;
    let mut options = SearchOptions::default();
    options.bind_addr = loopback;
    options.broadcast_address = repeater.local_addr()?;
    options.allowed_gateway_ips = vec![router.into()];
    options.timeout = Some(DESCRIBE_WITHIN);
    let search = spawn_blocking(|| igd_next::search_gateway(options).map_err(io::Error::other));
    // Room for a whole search, since Windows takes a cut packet for an error.
    let mut buffer = [0; ssdp::MAX_PACKET_BYTES];
    let (_, client) =
        tokio::time::timeout(DESCRIBE_WITHIN, repeater.recv_from(&mut buffer)).await??;
    repeater.send_to(answer, client).await?;
    search.await?
}

async fn add(service: Gateway, request: Request) -> Result<Lease, Failure> {
    spawn_blocking(move || add_blocking(service, request)).await.unwrap_or(Err(Failure::Garbled))
}

fn add_blocking(service: Gateway, request: Request) -> Result<Lease, Failure> {
    let ip = service.get_external_ip().map_err(|error| {
        tracing::debug!(%error, "no outside address by UPnP");
        match error {
            GetExternalIpError::RequestError(error) => failure_of(&error),
            _ => Failure::Refused,
        }
    })?;
    let ip = of_a_host(ip)?;
    let add = |port, seconds| service.add_port(UDP, port, request.inside.into(), seconds, LABEL);
    let port = negotiate(request.port, add)?;
    Lease::new(ip.into(), port, LEASE_SECONDS, Grantor::Upnp(Box::new(service)))
}

/// Returns the port that the router took. `add` asks it for one, for so many seconds.
fn negotiate(
    wanted: u16,
    add: impl Fn(u16, u32) -> Result<(), AddPortError>,
) -> Result<u16, Failure> {
    let others = std::iter::repeat_with(|| rand::random_range(FREE_PORTS)).take(OTHER_PORTS);
    for port in std::iter::once(wanted).chain(others) {
        let added = match add(port, LEASE_SECONDS) {
            Err(AddPortError::OnlyPermanentLeasesSupported) => add(port, FOR_EVER),
            added => added,
        };
        let Err(error) = added else { return Ok(port) };
        tracing::debug!(%error, port, "no mapping by UPnP");
        match error {
            AddPortError::PortInUse => {}
            AddPortError::RequestError(error) => return Err(failure_of(&error)),
            _ => break,
        }
    }
    Err(Failure::Refused)
}

fn failure_of(error: &RequestError) -> Failure {
    match error {
        RequestError::ErrorCode(..) | RequestError::UnsupportedAction(_) => Failure::Refused,
        RequestError::InvalidResponse(_) => Failure::Garbled,
        _ => Failure::Silent,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_router_that_maps_only_for_ever_is_asked_for_that_on_a_port_that_is_free() {
        let router = |port, seconds| match (port, seconds) {
            (_, 1..) => Err(AddPortError::OnlyPermanentLeasesSupported),
            (4001, _) => Err(AddPortError::PortInUse),
            _ => Ok(()),
        };
        assert_eq!(negotiate(4002, router), Ok(4002));
        assert!(FREE_PORTS.contains(&negotiate(4001, router).unwrap()));
        assert_eq!(negotiate(4001, |_, _| Err(AddPortError::PortInUse)), Err(Failure::Refused));
    }
}
