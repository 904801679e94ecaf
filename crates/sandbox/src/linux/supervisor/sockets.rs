//! A loopback of the sandbox's own, on the host's network.
//!
//! Every Internet socket is made here and tied to the loopback device, so nothing reaches it from
//! elsewhere. A connection is made here too, and only to a listener that the sandbox holds. It takes
//! the place of the caller's socket, because default Docker forbids borrowing that.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::net::{IpAddr, SocketAddr};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rustix::fs::OFlags;
use rustix::net::sockopt::{self, Timeout};
use rustix::net::{self, AddressFamily, Shutdown, SocketAddrUnix, SocketFlags, SocketType};

use super::call::{Call, Reply};
use super::{Bounds, refuse};
use crate::linux::seccomp::{Filter, answer, has, is, masked};
use crate::linux::{checked, processes};

/// On loopback a connection only waits while the listener's queue is full.
const PATIENCE: Duration = Duration::from_secs(2);
const TYPE_BITS: i32 = 0xf;

pub(super) fn add_rules(filter: &mut Filter) {
    filter.supervise(libc::SYS_socket, &[is(0, libc::AF_INET)]);
    filter.supervise(libc::SYS_socket, &[is(0, libc::AF_INET6)]);
    filter.supervise(libc::SYS_connect, &[]);
    filter.refuse(
        libc::SYS_socket,
        &[is(0, libc::AF_UNIX), masked(1, 0b1110, libc::SOCK_DGRAM)],
        libc::EACCES,
    );
    filter.refuse_datagram_pairs();
    // With this flag, sending connects.
    for (call, flags) in [(libc::SYS_sendto, 3), (libc::SYS_sendmsg, 2), (libc::SYS_sendmmsg, 3)] {
        filter.refuse(call, &[has(flags, libc::MSG_FASTOPEN)], libc::EOPNOTSUPP);
    }
}

pub(super) fn handle(call: &Call<'_>, bounds: &Bounds) -> Option<io::Result<Reply>> {
    match call.number() {
        libc::SYS_socket => Some(create(call)),
        libc::SYS_connect => Some(connect(call, bounds)),
        _ => None,
    }
}

fn create(call: &Call<'_>) -> io::Result<Reply> {
    let family = AddressFamily::from_raw(call.int(0) as u16);
    let file = match (call.int(1) & TYPE_BITS, call.int(2)) {
        (libc::SOCK_STREAM, 0 | libc::IPPROTO_TCP) => on_loopback(family, SocketType::STREAM)?,
        (libc::SOCK_DGRAM, 0 | libc::IPPROTO_UDP) => {
            inert(on_loopback(family, SocketType::DGRAM)?)?
        }
        _ => return refuse(libc::EPROTONOSUPPORT),
    };
    rustix::io::ioctl_fionbio(&file, call.int(1) & libc::SOCK_NONBLOCK != 0)?;
    Ok(Reply::Opened { file, close_on_exec: call.int(1) & libc::SOCK_CLOEXEC != 0 })
}

/// Without a capability that the command lacks, the tie cannot be undone.
fn on_loopback(family: AddressFamily, kind: SocketType) -> io::Result<OwnedFd> {
    let socket = net::socket_with(family, kind, SocketFlags::CLOEXEC, None)?;
    set_option(&socket, libc::SO_BINDTODEVICE, b"lo\0")?;
    Ok(socket)
}

/// Datagrams name their address one by one, out of sight. Programs also open such a socket only to
/// list interfaces or to hold a port, so they get one that can neither send nor receive.
fn inert(socket: OwnedFd) -> io::Result<OwnedFd> {
    // It reports that there is no connection, and takes effect all the same.
    let _ = net::shutdown(&socket, Shutdown::Write);
    let mut drop_everything = answer(0);
    set_option(
        &socket,
        libc::SO_ATTACH_FILTER,
        &libc::sock_fprog { len: 1, filter: &mut drop_everything },
    )?;
    set_option(&socket, libc::SO_LOCK_FILTER, &1)?;
    Ok(socket)
}

fn set_option<T>(socket: &OwnedFd, option: i32, value: &T) -> io::Result<()> {
    let (value, length) = (std::ptr::from_ref(value).cast(), size_of::<T>() as u32);
    // SAFETY: the kernel reads `length` bytes, which is all of `value`.
    checked(unsafe {
        libc::setsockopt(socket.as_raw_fd(), libc::SOL_SOCKET, option, value, length)
    })?;
    Ok(())
}

fn connect(call: &Call<'_>, bounds: &Bounds) -> io::Result<Reply> {
    let number = call.int(0);
    let address = call.bytes(1, (call.int(2) as usize).min(size_of::<libc::sockaddr_storage>()))?;
    let Some((family, address)) = address.split_first_chunk() else { return refuse(libc::EINVAL) };
    let mut protocol = [0; 32];
    let length = rustix::fs::getxattr(
        call.in_proc(&format!("fd/{number}")),
        "system.sockprotoname",
        &mut protocol,
    )?;
    let file = match (i32::from(u16::from_ne_bytes(*family)), &protocol[..length]) {
        (libc::AF_UNIX, b"UNIX-STREAM\0") => {
            connect_unix(call, bounds, address, SocketType::STREAM)?
        }
        (libc::AF_UNIX, b"UNIX\0") => connect_unix(call, bounds, address, SocketType::SEQPACKET)?,
        (libc::AF_INET, b"TCP\0") => connect_tcp(bounds, internet_address::<4>(address, 2)?)?,
        (libc::AF_INET6, b"TCPv6\0") => connect_tcp(bounds, internet_address::<16>(address, 6)?)?,
        _ => return refuse(libc::ENETUNREACH),
    };
    sockopt::set_socket_timeout(&file, Timeout::Send, None)?;
    let details = fs::read_to_string(call.in_proc(&format!("fdinfo/{number}")))?;
    let flags =
        processes::field(&details, "flags:").and_then(|octal| u32::from_str_radix(octal, 8).ok());
    let flags = OFlags::from_bits_truncate(flags.unwrap_or_default());
    rustix::io::ioctl_fionbio(&file, flags.contains(OFlags::NONBLOCK))?;
    Ok(Reply::Replaced { file, number, close_on_exec: flags.contains(OFlags::CLOEXEC) })
}

/// After its family, an address has the port, and at `offset` the host.
fn internet_address<const N: usize>(bytes: &[u8], offset: usize) -> io::Result<SocketAddr>
where
    IpAddr: From<[u8; N]>,
{
    match (bytes.first_chunk(), bytes.get(offset..).and_then(<[u8]>::first_chunk::<N>)) {
        (Some(port), Some(host)) => Ok(SocketAddr::new((*host).into(), u16::from_be_bytes(*port))),
        _ => refuse(libc::EINVAL),
    }
}

fn connect_tcp(bounds: &Bounds, address: SocketAddr) -> io::Result<OwnedFd> {
    let host = address.ip().to_canonical();
    if !host.is_loopback() && !host.is_unspecified() {
        return refuse(libc::ENETUNREACH);
    }
    let port = format!(":{:04X}", address.port());
    // These tables start with the listeners, whose state is 0A.
    let listeners = ["/proc/net/tcp", "/proc/net/tcp6"].into_iter().flat_map(|table| {
        rows(table).take_while(|row| row.get(3).is_some_and(|state| state == "0A"))
    });
    require_own(
        bounds,
        listeners.filter(|row| row[1].ends_with(&port)).filter_map(|row| row.get(9).cloned()),
    )?;
    let family = if address.is_ipv4() { AddressFamily::INET } else { AddressFamily::INET6 };
    let socket = on_loopback(family, SocketType::STREAM)?;
    sockopt::set_tcp_nodelay(&socket, true)?;
    sockopt::set_socket_timeout(&socket, Timeout::Send, Some(PATIENCE))?;
    net::connect(&socket, &address)?;
    Ok(socket)
}

fn connect_unix(
    call: &Call<'_>,
    bounds: &Bounds,
    name: &[u8],
    kind: SocketType,
) -> io::Result<OwnedFd> {
    let socket = net::socket_with(AddressFamily::UNIX, kind, SocketFlags::CLOEXEC, None)?;
    sockopt::set_socket_timeout(&socket, Timeout::Send, Some(PATIENCE))?;
    if let Some(name) = name.strip_prefix(b"\0") {
        let listed = format!("@{}", String::from_utf8_lossy(name).replace('\0', "@"));
        let listeners =
            rows("/proc/net/unix").filter(|row| row.get(7) == Some(&listed) && row[5] == "01");
        require_own(bounds, listeners.map(|row| row[6].clone()))?;
        net::connect(&socket, &SocketAddrUnix::new_abstract_name(name)?)?;
    } else {
        let path =
            Path::new(OsStr::from_bytes(name.split(|byte| *byte == 0).next().unwrap_or_default()));
        let file = call.own_file(bounds, libc::AT_FDCWD, path, true)?;
        net::connect(&socket, &SocketAddrUnix::new(file.path())?)?;
    }
    Ok(socket)
}

fn rows(table: &str) -> impl Iterator<Item = Vec<String>> + use<> {
    let lines =
        File::open(table).into_iter().flat_map(|file| BufReader::new(file).split(b'\n').skip(1));
    lines
        .map_while(Result::ok)
        .map(|line| String::from_utf8_lossy(&line).split_whitespace().map(str::to_owned).collect())
}

/// Refuses unless there are listeners and the sandbox's processes hold every one.
fn require_own(bounds: &Bounds, inodes: impl Iterator<Item = String>) -> io::Result<()> {
    let mut foreign: Vec<PathBuf> =
        inodes.map(|inode| format!("socket:[{inode}]").into()).collect();
    if !foreign.is_empty() {
        let tables = processes::tree(bounds.keeper)
            .filter_map(|(process, _)| fs::read_dir(format!("/proc/{process}/fd")).ok());
        for held in tables.flatten().flatten().filter_map(|entry| fs::read_link(entry.path()).ok())
        {
            foreign.retain(|listener| *listener != held);
            if foreign.is_empty() {
                return Ok(());
            }
        }
    }
    refuse(libc::ECONNREFUSED)
}
