use std::io::{Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use super::*;

const NEVER: Duration = Duration::from_secs(3600);

fn server(limits: Limits) -> Server {
    let files = Files::new(&[("index.html", b"<p>hello")], &["one".into(), "two".into()]);
    Server::start(([127, 0, 0, 1], 0).into(), files, limits).unwrap()
}

fn connect(server: &Server) -> TcpStream {
    let stream = TcpStream::connect(server.address()).unwrap();
    stream.set_read_timeout(Some(Duration::from_secs(45))).unwrap();
    stream
}

/// All that comes until the server hangs up.
fn rest(mut stream: TcpStream) -> String {
    let mut answer = Vec::new();
    if let Err(error) = stream.read_to_end(&mut answer) {
        assert_eq!(error.kind(), std::io::ErrorKind::ConnectionReset);
    }
    String::from_utf8(answer).unwrap()
}

fn ask(server: &Server, line: &str, headers: &str) -> String {
    let mut stream = connect(server);
    stream.write_all(format!("{line} HTTP/1.1\r\nHost: x\r\n{headers}\r\n").as_bytes()).unwrap();
    rest(stream)
}

#[test]
fn it_hands_out_its_own_files_and_nothing_else() {
    let server = server(Limits::DEFAULT);
    let page = ask(&server, "GET /?from=chat", "");
    assert!(page.contains("text/html") && page.ends_with("<p>hello"), "{page}");
    assert!(ask(&server, "GET /rendezvous.txt", "").ends_with("one\ntwo"));
    for path in ["/Cargo.toml", "/../Cargo.toml", "/%2e%2e/Cargo.toml", "//index.html"] {
        assert!(ask(&server, &format!("GET {path}"), "").starts_with("HTTP/1.1 404"), "{path}");
    }
    assert!(ask(&server, "PUT /", "").starts_with("HTTP/1.1 405"));
    assert!(!ask(&server, "GET /", &format!("X: {}\r\n", "x".repeat(20_000))).contains("hello"));
}

#[test]
fn a_browser_that_has_a_file_is_not_sent_it_again() {
    let server = server(Limits::DEFAULT);
    let page = ask(&server, "GET /", "");
    let etag = page.lines().find_map(|line| line.strip_prefix("etag: ")).unwrap();
    let again = |etag| ask(&server, "GET /", &format!("If-None-Match: {etag}\r\n"));
    assert!(again(etag).starts_with("HTTP/1.1 304"));
    assert!(again("\"older\"").ends_with("hello"));
}

#[test]
fn idle_connections_make_way_for_a_visitor() {
    let server = server(Limits { connections: 3, request_time: NEVER, life: NEVER });
    let [oldest, _second, _third] = [(); 3].map(|()| connect(&server));
    assert!(ask(&server, "GET /", "").ends_with("hello"));
    assert_eq!(rest(oldest), "");
}

#[test]
fn each_time_limit_ends_a_connection() {
    let soon = Duration::from_millis(50);
    for (request_time, life) in [(soon, NEVER), (NEVER, soon)] {
        let server = server(Limits { request_time, life, ..Limits::DEFAULT });
        let mut slow = connect(&server);
        slow.write_all(b"GET / HT").unwrap();
        assert!(!rest(slow).contains("hello"));
    }
}

#[test]
fn a_link_names_an_address_that_the_page_is_served_on() {
    let ours =
        ["/ip4/203.0.113.1/tcp/1/p2p/N/p2p-circuit", "/ip6/fd00::2/tcp/1", "/ip4/10.0.0.2/tcp/1"];
    let link = |at: &str| link(at.parse().unwrap(), &ours.map(String::from), "TICKET");
    assert_eq!(link("0.0.0.0:80"), "http://10.0.0.2:80/#TICKET");
    assert_eq!(link("[::]:80"), "http://[fd00::2]:80/#TICKET");
    assert_eq!(link("127.0.0.1:80"), "http://127.0.0.1:80/#TICKET");
}
