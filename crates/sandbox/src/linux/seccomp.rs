//! The system calls that a command may not make, and those that the supervisor makes for it.

use std::io;
use std::os::fd::{FromRawFd, OwnedFd, RawFd};

use libc::{c_long, sock_filter};

use super::{checked, supervisor};
use crate::Network;

#[cfg(target_arch = "x86_64")]
const ARCHITECTURE: u32 = 0xc000_003e;
#[cfg(target_arch = "aarch64")]
const ARCHITECTURE: u32 = 0xc000_00b7;

/// Calls from this number on are newer than these lists, or belong to another ABI, such as x32.
const FIRST_UNKNOWN_CALL: u32 = 463;

/// Ways around the sandbox, and parts of the kernel that no build needs.
const REFUSED: &[c_long] = &[
    libc::SYS_add_key,
    libc::SYS_bpf,
    libc::SYS_chroot,
    libc::SYS_fsmount,
    libc::SYS_fsopen,
    libc::SYS_fspick,
    libc::SYS_keyctl,
    libc::SYS_mount,
    libc::SYS_mount_setattr,
    libc::SYS_move_mount,
    libc::SYS_open_by_handle_at,
    libc::SYS_open_tree,
    libc::SYS_perf_event_open,
    libc::SYS_pivot_root,
    libc::SYS_request_key,
    libc::SYS_setns,
    libc::SYS_syslog,
    libc::SYS_umount2,
    libc::SYS_userfaultfd,
];

/// A filter cannot see these calls' arguments. Programs fall back to older calls when they are absent.
const ABSENT: &[c_long] = &[libc::SYS_clone3, libc::SYS_io_uring_setup];

/// Without namespaces these would reach the host's objects.
const ABSENT_WITHOUT_NAMESPACES: &[c_long] = &[
    libc::SYS_openat2,
    libc::SYS_mq_open,
    libc::SYS_mq_unlink,
    libc::SYS_msgctl,
    libc::SYS_msgget,
    libc::SYS_msgrcv,
    libc::SYS_msgsnd,
    libc::SYS_semctl,
    libc::SYS_semget,
    libc::SYS_semop,
    libc::SYS_semtimedop,
    libc::SYS_shmat,
    libc::SYS_shmctl,
    libc::SYS_shmget,
];

/// Landlock does not guard attributes.
const ATTRIBUTE_CHANGES: &[c_long] = &[
    libc::SYS_setxattr,
    libc::SYS_lsetxattr,
    libc::SYS_fsetxattr,
    libc::SYS_removexattr,
    libc::SYS_lremovexattr,
    libc::SYS_fremovexattr,
];

/// `FS_IOC_SETFLAGS`, `FS_IOC_FSSETXATTR` and `FS_IOC_ENABLE_VERITY` work on a file opened to read.
const FILE_CHANGING_IOCTLS: &[u32] = &[0x4008_6602, 0x401c_5820, 0x4080_6685];

/// A condition on the low 32 bits of an argument.
#[derive(Clone, Copy)]
pub(super) struct Test {
    argument: u32,
    mask: u32,
    value: u32,
    is_equal: bool,
}

pub(super) const fn is(argument: u32, value: i32) -> Test {
    Test { argument, mask: u32::MAX, value: value as u32, is_equal: true }
}

pub(super) const fn is_not(argument: u32, value: i32) -> Test {
    Test { is_equal: false, ..is(argument, value) }
}

pub(super) const fn masked(argument: u32, mask: i32, value: i32) -> Test {
    Test { mask: mask as u32, ..is(argument, value) }
}

pub(super) const fn has(argument: u32, bits: i32) -> Test {
    masked(argument, bits, bits)
}

/// Rules in order: the first that fits decides, and a call that fits none is allowed.
pub(super) struct Filter {
    program: Vec<sock_filter>,
    is_supervised: bool,
}

impl Filter {
    pub(super) fn for_namespaces(network: Network) -> Self {
        Self::common(network).finish()
    }

    pub(super) fn for_landlock(network: Network, abi: i32) -> Self {
        let mut filter = Self::common(network);
        filter.refuse_all(ABSENT_WITHOUT_NAMESPACES, libc::ENOSYS);
        filter.refuse_all(ATTRIBUTE_CHANGES, libc::EOPNOTSUPP);
        for request in FILE_CHANGING_IOCTLS {
            filter.refuse(libc::SYS_ioctl, &[is(1, *request as i32)], libc::EPERM);
        }
        supervisor::add_rules(&mut filter, network, abi);
        filter.finish()
    }

    fn common(network: Network) -> Self {
        let absent = libc::SECCOMP_RET_ERRNO | libc::ENOSYS as u32;
        let program = vec![
            load(4),
            jump(libc::BPF_JEQ, ARCHITECTURE, 1, 0),
            answer(libc::SECCOMP_RET_KILL_PROCESS),
            load(0),
            jump(libc::BPF_JGE, FIRST_UNKNOWN_CALL, 0, 1),
            answer(absent),
        ];
        let mut filter = Self { program, is_supervised: false };
        filter.refuse_all(REFUSED, libc::EPERM);
        filter.refuse_all(ABSENT, libc::ENOSYS);
        for call in [libc::SYS_clone, libc::SYS_unshare] {
            filter.refuse(call, &[has(0, libc::CLONE_NEWUSER)], libc::EPERM);
        }
        // Other families, such as a virtual machine's link to its host, are in no namespace.
        let families = [libc::AF_UNIX, libc::AF_INET, libc::AF_INET6, libc::AF_NETLINK];
        filter.refuse(
            libc::SYS_socket,
            &families.map(|family| is_not(0, family)),
            libc::EAFNOSUPPORT,
        );
        let other_netlink = [is(0, libc::AF_NETLINK), is_not(2, libc::NETLINK_ROUTE)];
        filter.refuse(libc::SYS_socket, &other_netlink, libc::EPROTONOSUPPORT);
        if network == Network::Host {
            // The host's abstract sockets come with its network.
            filter.refuse(libc::SYS_socket, &[is(0, libc::AF_UNIX)], libc::EACCES);
            filter.refuse_datagram_pairs();
        }
        filter
    }

    /// A Unix datagram socket can send to any address without connecting. `SOCK_RAW` gives one too.
    pub(super) fn refuse_datagram_pairs(&mut self) {
        self.refuse(libc::SYS_socketpair, &[masked(1, 0b1110, libc::SOCK_DGRAM)], libc::EACCES);
    }

    fn refuse_all(&mut self, calls: &[c_long], error: i32) {
        calls.iter().for_each(|call| self.refuse(*call, &[], error));
    }

    pub(super) fn refuse(&mut self, call: c_long, tests: &[Test], error: i32) {
        self.add(call, tests, libc::SECCOMP_RET_ERRNO | error as u32);
    }

    pub(super) fn supervise(&mut self, call: c_long, tests: &[Test]) {
        self.is_supervised = true;
        self.add(call, tests, libc::SECCOMP_RET_USER_NOTIF);
    }

    /// Each rule starts and ends with the call's number loaded.
    fn add(&mut self, call: c_long, tests: &[Test], action: u32) {
        let length = 3 * tests.len() as u8;
        self.program.push(jump(libc::BPF_JEQ, call as u32, 0, length + 1 + u8::from(length > 0)));
        for (test, done) in tests.iter().zip((3..).step_by(3)) {
            let past = length - done + 1;
            let (equal, different) = if test.is_equal { (0, past) } else { (past, 0) };
            self.program.extend([
                load(16 + 8 * test.argument),
                statement(libc::BPF_ALU | libc::BPF_AND | libc::BPF_K, test.mask),
                jump(libc::BPF_JEQ, test.value, equal, different),
            ]);
        }
        self.program.push(answer(action));
        self.program.extend((length > 0).then(|| load(0)));
    }

    fn finish(mut self) -> Self {
        self.program.push(answer(libc::SECCOMP_RET_ALLOW));
        self
    }

    /// Confines the calling process. Gives the descriptor on which supervised calls arrive.
    pub(super) fn apply(&self) -> io::Result<Option<OwnedFd>> {
        let program = libc::sock_fprog {
            len: self.program.len() as u16,
            filter: self.program.as_ptr().cast_mut(),
        };
        // Once the supervisor has begun a call, a signal must not make the command repeat it.
        let supervised =
            libc::SECCOMP_FILTER_FLAG_NEW_LISTENER | libc::SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV;
        let flags = if self.is_supervised { supervised } else { 0 };
        // SAFETY: the kernel copies the program, and with these flags returns a new descriptor.
        unsafe {
            let listener = checked(libc::syscall(
                libc::SYS_seccomp,
                libc::SECCOMP_SET_MODE_FILTER,
                flags,
                &program,
            ))?;
            Ok(self.is_supervised.then(|| OwnedFd::from_raw_fd(listener as RawFd)))
        }
    }
}

fn statement(code: u32, k: u32) -> sock_filter {
    sock_filter { code: code as u16, jt: 0, jf: 0, k }
}

/// Loads a word of `seccomp_data`: the number at 0, the architecture at 4, arguments from 16.
fn load(offset: u32) -> sock_filter {
    statement(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, offset)
}

fn jump(comparison: u32, k: u32, jt: u8, jf: u8) -> sock_filter {
    sock_filter { jt, jf, ..statement(libc::BPF_JMP | comparison | libc::BPF_K, k) }
}

pub(super) fn answer(action: u32) -> sock_filter {
    statement(libc::BPF_RET | libc::BPF_K, action)
}
