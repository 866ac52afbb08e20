//! The few files that are served. They are all in memory, so no request can name another.

use std::collections::BTreeMap;

use data_encoding::HEXLOWER;
use http_body_util::Full;
use hyper::body::Bytes;
use hyper::http::{self, header};
use hyper::{Method, Request, Response, StatusCode};
use sha2::{Digest, Sha256};

struct File {
    bytes: Bytes,
    etag: String,
}

pub struct Files(BTreeMap<&'static str, File>);

impl Files {
    pub fn new(page: &[(&'static str, &'static [u8])], rendezvous: &[String]) -> Self {
        let page = page.iter().map(|&(name, bytes)| (name, Bytes::from_static(bytes)));
        let all = page.chain([("rendezvous.txt", rendezvous.join("\n").into())]);
        let tag = |bytes: &Bytes| format!("\"{}\"", HEXLOWER.encode(&Sha256::digest(bytes)[..16]));
        Self(all.map(|(name, bytes)| (name, File { etag: tag(&bytes), bytes })).collect())
    }

    pub fn answer<B>(&self, request: &Request<B>) -> http::Result<Response<Full<Bytes>>> {
        let response = Response::builder().header(header::X_CONTENT_TYPE_OPTIONS, "nosniff");
        if ![Method::GET, Method::HEAD].contains(request.method()) {
            let response = response.header(header::ALLOW, "GET, HEAD");
            return response.status(StatusCode::METHOD_NOT_ALLOWED).body(Full::default());
        }
        let name = match request.uri().path() {
            "/" => "index.html",
            path => path.strip_prefix('/').unwrap_or_default(),
        };
        let Some(File { bytes, etag }) = self.0.get(name) else {
            return response.status(StatusCode::NOT_FOUND).body(Full::default());
        };
        // The next party may have another version at the same address, so browsers must ask.
        let response =
            response.header(header::CACHE_CONTROL, "no-cache").header(header::ETAG, etag);
        if request.headers().get(header::IF_NONE_MATCH).is_some_and(|held| held == etag) {
            return response.status(StatusCode::NOT_MODIFIED).body(Full::default());
        }
        response.header(header::CONTENT_TYPE, media_type(name)).body(Full::new(bytes.clone()))
    }
}

fn media_type(name: &str) -> &'static str {
    match name.rsplit('.').next() {
        Some("html") => "text/html; charset=utf-8",
        Some("js") => "text/javascript; charset=utf-8",
        Some("json") => "application/json",
        Some("png") => "image/png",
        Some("txt" | "po") => "text/plain; charset=utf-8",
        _ => "application/octet-stream",
    }
}
