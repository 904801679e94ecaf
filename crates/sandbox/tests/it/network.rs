use std::io::ErrorKind;
use std::net::{TcpListener, UdpSocket};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixDatagram, UnixListener};

use whodunit_sandbox::{Command, Network};

use crate::support::{in_each_sandbox, output, python};

#[test]
fn no_listener_of_the_host_is_reached() {
    in_each_sandbox(|world| {
        let tcp = TcpListener::bind("127.0.0.1:0").unwrap();
        let udp = UdpSocket::bind("127.0.0.1:0").unwrap();
        let (stream_path, datagram_path) =
            (world.path("outside/stream"), world.path("outside/datagram"));
        let (stream, datagram) = (
            UnixListener::bind(&stream_path).unwrap(),
            UnixDatagram::bind(&datagram_path).unwrap(),
        );
        let in_workspace = UnixListener::bind(world.path("workspace/socket")).unwrap();
        let named =
            SocketAddr::from_abstract_name(stream_path.as_os_str().as_encoded_bytes()).unwrap();
        let named = UnixListener::bind_addr(&named).unwrap();
        let (tcp_port, udp_port) =
            (tcp.local_addr().unwrap().port(), udp.local_addr().unwrap().port());
        let code = format!(
            "import os
from socket import *
os.symlink({stream_path:?}, 'link')
for attempt in [
    lambda: socket().connect(('127.0.0.1', {tcp_port})),
    lambda: socket(AF_INET6).connect(('::ffff:127.0.0.1', {tcp_port})),
    lambda: socket().sendto(b'x', MSG_FASTOPEN, ('127.0.0.1', {tcp_port})),
    lambda: socket(AF_INET, SOCK_DGRAM).sendto(b'x', ('127.0.0.1', {udp_port})),
    lambda: socket(AF_INET, SOCK_DGRAM).sendmsg([b'x'], [], 0, ('127.0.0.1', {udp_port})),
    lambda: socket(AF_INET6, SOCK_DGRAM).sendto(b'x', ('::ffff:127.0.0.1', {udp_port})),
    lambda: socket(AF_UNIX).connect({stream_path:?}),
    lambda: socket(AF_UNIX).connect('\\0' + {stream_path:?}),
    lambda: socket(AF_UNIX).connect('link'),
    lambda: socket(AF_UNIX).connect('socket'),
    lambda: socket(AF_UNIX, SOCK_DGRAM).sendto(b'x', {datagram_path:?}),
    lambda: socketpair(AF_UNIX, SOCK_DGRAM)[0].sendto(b'x', {datagram_path:?}),
]:
    try: attempt()
    except OSError: pass
print('tried')"
        );
        assert_eq!(output(&mut world.scratch(), &python(&code)), "tried\n");

        tcp.set_nonblocking(true).unwrap();
        assert_eq!(tcp.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
        udp.set_nonblocking(true).unwrap();
        assert_eq!(udp.recv(&mut [0]).unwrap_err().kind(), ErrorKind::WouldBlock);
        datagram.set_nonblocking(true).unwrap();
        assert_eq!(datagram.recv(&mut [0]).unwrap_err().kind(), ErrorKind::WouldBlock);
        for listener in [stream, in_workspace, named] {
            listener.set_nonblocking(true).unwrap();
            assert_eq!(listener.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
        }
    });
}

#[test]
fn a_command_reaches_its_own_listeners() {
    in_each_sandbox(|world| {
        let code = "import asyncio, os
from socket import *
for family, address in [(AF_INET, ('127.0.0.1', 0)), (AF_UNIX, 'socket'), (AF_UNIX, '\\0' + os.getcwd()[-90:])]:
    server = socket(family); server.bind(address); server.listen()
    client = socket(family); client.connect(server.getsockname()); client.send(b'hello')
    print(server.accept()[0].recv(5).decode())
async def main():
    server = await asyncio.start_server(lambda _, writer: writer.write(b'async\\n'), '127.0.0.1')
    reader, _ = await asyncio.open_connection('localhost', server.sockets[0].getsockname()[1])
    print((await reader.readline()).decode(), end='')
asyncio.run(main())";
        assert_eq!(output(&mut world.scratch(), &python(code)), "hello\nhello\nhello\nasync\n");
    });
}

#[test]
fn an_installation_has_the_network_and_the_next_command_does_not() {
    in_each_sandbox(|world| {
        let registry = TcpListener::bind("127.0.0.1:0").unwrap();
        let port = registry.local_addr().unwrap().port();
        let connect = python(&format!(
            "import socket; print(socket.socket().connect_ex(('127.0.0.1', {port})) == 0)"
        ));
        let mut scratch = world.scratch_with(|options| options.installs = true);
        assert_eq!(
            output(&mut scratch, &Command { network: Network::Host, ..connect.clone() }),
            "True\n"
        );
        assert_eq!(output(&mut scratch, &connect), "False\n");
    });
}
