//! The socket between whodunit and the processes that set up and keep a sandbox.
//!
//! It is also the lifeline: when whodunit hangs up or dies, the keeper ends the command.

use std::io::{self, IoSlice, IoSliceMut};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};

use rustix::io::retry_on_intr;
use rustix::net::{
    AddressFamily, RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer,
    SendAncillaryMessage, SendFlags, Shutdown, SocketFlags, SocketType,
};

pub(super) enum Message {
    /// This step of the set-up failed.
    Failed(String),
    /// The sandbox stands. With Landlock, this is where system calls arrive to be judged.
    Started(Option<OwnedFd>),
    /// The command's wait status.
    Ended(i32),
}

pub(super) struct Channel(OwnedFd);

impl Channel {
    pub(super) fn pair() -> io::Result<(Self, Self)> {
        let (near, far) = rustix::net::socketpair(
            AddressFamily::UNIX,
            SocketType::SEQPACKET,
            SocketFlags::CLOEXEC,
            None,
        )?;
        Ok((Self(near), Self(far)))
    }

    pub(super) fn failed(&self, step: &[u8]) {
        let _ = self.send(b'F', step, None);
    }

    pub(super) fn started(&self, listener: Option<OwnedFd>) -> io::Result<()> {
        self.send(b'S', &[], listener.as_ref().map(AsFd::as_fd))
    }

    pub(super) fn ended(&self, status: i32) {
        let _ = self.send(b'E', &status.to_ne_bytes(), None);
    }

    pub(super) fn hang_up(&self) -> io::Result<()> {
        Ok(rustix::net::shutdown(&self.0, Shutdown::Write)?)
    }

    fn send(&self, tag: u8, body: &[u8], file: Option<BorrowedFd<'_>>) -> io::Result<()> {
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
        let mut control = SendAncillaryBuffer::new(&mut space);
        if file.is_some() {
            control.push(SendAncillaryMessage::ScmRights(file.as_slice()));
        }
        let tag = [tag];
        let parts = [IoSlice::new(&tag), IoSlice::new(body)];
        rustix::net::sendmsg(&self.0, &parts, &mut control, SendFlags::NOSIGNAL)?;
        Ok(())
    }

    /// The next message, or none if the other side is gone.
    pub(super) fn receive(&self) -> io::Result<Option<Message>> {
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
        let mut control = RecvAncillaryBuffer::new(&mut space);
        let mut bytes = [0; 4096];
        let received = retry_on_intr(|| {
            rustix::net::recvmsg(
                &self.0,
                &mut [IoSliceMut::new(&mut bytes)],
                &mut control,
                RecvFlags::CMSG_CLOEXEC,
            )
        })?;
        let file = control.drain().find_map(|message| match message {
            RecvAncillaryMessage::ScmRights(mut files) => files.next(),
            _ => None,
        });
        Ok(match &bytes[..received.bytes] {
            [b'F', step @ ..] => Some(Message::Failed(String::from_utf8_lossy(step).into_owned())),
            [b'S'] => Some(Message::Started(file)),
            &[b'E', a, b, c, d] => Some(Message::Ended(i32::from_ne_bytes([a, b, c, d]))),
            _ => None,
        })
    }
}

impl AsFd for Channel {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}
