//! `examples/site` on loopback, for the examples in the documentation.

use std::{
    io::{self, BufRead, BufReader, Write},
    net::{TcpListener, TcpStream},
};

/// Serves it until the process ends, and returns the URL of its home page.
pub fn example_site() -> String {
    let listener = TcpListener::bind("127.0.0.1:0").expect("loopback has a free port");
    let address = listener.local_addr().expect("it is bound");
    std::thread::spawn(move || listener.incoming().flatten().for_each(|socket| _ = answer(&socket)));
    format!("http://{address}/")
}

fn answer(mut socket: &TcpStream) -> io::Result<()> {
    let head = Vec::from_iter(BufReader::new(socket).lines().map_while(Result::ok).take_while(|line| !line.is_empty()));
    let path = head.first().and_then(|line| line.split(' ').nth(1)).unwrap_or_default();
    let index = if path.ends_with('/') { "index.html" } else { "" };
    let file = std::fs::read(format!("{}/../examples/site{path}{index}", env!("CARGO_MANIFEST_DIR")));
    let (status, body) = file.map_or((404, Vec::new()), |body| (200, body));
    write!(socket, "HTTP/1.1 {status} \r\nContent-Length: {}\r\nConnection: close\r\n\r\n", body.len())?;
    socket.write_all(&body)
}
