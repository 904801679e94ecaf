//! Builds a root file system that holds the view and nothing else.

use std::ffi::{CStr, CString};
use std::fs;
use std::io;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use rustix::fs::{CWD, FileType, Mode, OFlags};
use rustix::mount::{
    self, MountFlags, MountPropagationFlags, MoveMountFlags, OpenTreeFlags, UnmountFlags,
};
use rustix::process;

use super::checked;
use crate::Result;
use crate::error::Explain;
use crate::view::{Access, Layout, View};

pub(super) const DEVICES: &[&str] =
    &["/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty"];

const DEVICE_LINKS: &[(&str, &str)] = &[
    ("/dev/fd", "/proc/self/fd"),
    ("/dev/stdin", "/proc/self/fd/0"),
    ("/dev/stdout", "/proc/self/fd/1"),
    ("/dev/stderr", "/proc/self/fd/2"),
    ("/dev/ptmx", "pts/ptmx"),
    ("/var/tmp", "/tmp"),
];

enum What {
    Bind { source: CString, is_folder: bool, attributes: u64 },
    New { kind: &'static CStr, flags: MountFlags, options: CString },
    Link { target: CString },
}

struct Mount {
    /// The names that lead to it from the new root.
    place: Vec<CString>,
    what: What,
    step: String,
}

pub(super) struct Mounts {
    root: CString,
    list: Vec<Mount>,
}

pub(super) fn c_path(path: &Path) -> Result<CString> {
    CString::new(path.as_os_str().as_bytes()).at(path)
}

impl Mounts {
    pub(super) fn of(view: &View) -> Result<Self> {
        let mut mounts = Self::base(&view.layout)?;
        let quiet = MountFlags::NOSUID | MountFlags::NODEV;
        mounts.add_new("/dev/shm", c"tmpfs", quiet, c"size=1g,mode=1777".into())?;
        mounts.add_new(
            "/dev/pts",
            c"devpts",
            MountFlags::NOSUID,
            c"newinstance,ptmxmode=666".into(),
        )?;
        for device in DEVICES.iter().map(Path::new).filter(|device| device.exists()) {
            mounts.add_bind(device, device, libc::MOUNT_ATTR_RDONLY)?;
        }
        for (place, entry) in &view.entries {
            let (source, inert) = (&entry.source, libc::MOUNT_ATTR_NODEV);
            match &entry.access {
                Access::Read => mounts.add_bind(place, source, inert | libc::MOUNT_ATTR_RDONLY)?,
                Access::Write => mounts.add_bind(place, source, inert)?,
                Access::Overlay(upper) => mounts.add_overlay(place, source, upper, &view.layout)?,
            }
        }
        let devices =
            DEVICE_LINKS.iter().map(|(link, target)| (Path::new(link), Path::new(target)));
        for (link, target) in
            view.aliases.iter().map(|(link, target)| (&**link, &**target)).chain(devices)
        {
            mounts.add(link, What::Link { target: c_path(target)? })?;
        }
        Ok(mounts)
    }

    /// One mount of each kind that a system may refuse.
    pub(super) fn trial(layout: &Layout, overlay: bool) -> Result<Self> {
        let mut mounts = Self::base(layout)?;
        let place = Path::new("/workspace");
        if overlay {
            mounts.add_overlay(place, &layout.workspace, &layout.tree(), layout)?;
        } else {
            mounts.add_bind(place, &layout.tree(), libc::MOUNT_ATTR_RDONLY)?;
        }
        Ok(mounts)
    }

    fn base(layout: &Layout) -> Result<Self> {
        let root = layout.work().join("root");
        fs::create_dir_all(&root).at(&root)?;
        let mut mounts = Self { root: c_path(&root)?, list: Vec::new() };
        // Read-only, because root needs no capability to write the kernel's settings.
        let flags =
            MountFlags::NOSUID | MountFlags::NODEV | MountFlags::NOEXEC | MountFlags::RDONLY;
        mounts.add_new("/proc", c"proc", flags, c"hidepid=ptraceable".into())?;
        Ok(mounts)
    }

    fn add_overlay(
        &mut self,
        place: &Path,
        lower: &Path,
        upper: &Path,
        layout: &Layout,
    ) -> Result<()> {
        fs::create_dir_all(upper).at(upper)?;
        // `volatile` spares a sync of the whole disk at the end, and needs a new work folder each time.
        let work = tempfile::tempdir_in(layout.work()).at(upper)?.keep();
        let mut options = b"userxattr,volatile".to_vec();
        for (key, path) in [(",lowerdir=", lower), (",upperdir=", upper), (",workdir=", &work)] {
            options.extend(key.bytes());
            for byte in path.as_os_str().as_bytes() {
                options.extend(b",:\\".contains(byte).then_some(b'\\').into_iter().chain([*byte]));
            }
        }
        self.add_new(
            place,
            c"overlay",
            MountFlags::NOSUID | MountFlags::NODEV,
            CString::new(options).at(lower)?,
        )
    }

    fn add_new(
        &mut self,
        place: impl AsRef<Path>,
        kind: &'static CStr,
        flags: MountFlags,
        options: CString,
    ) -> Result<()> {
        self.add(place.as_ref(), What::New { kind, flags, options })
    }

    fn add_bind(&mut self, place: &Path, source: &Path, attributes: u64) -> Result<()> {
        self.add(
            place,
            What::Bind { source: c_path(source)?, is_folder: source.is_dir(), attributes },
        )
    }

    fn add(&mut self, place: &Path, what: What) -> Result<()> {
        let names =
            place.iter().skip(1).map(|name| c_path(name.as_ref())).collect::<Result<_>>()?;
        self.list.push(Mount { place: names, what, step: format!("mount {}", place.display()) });
        Ok(())
    }

    pub(super) fn apply(&self, failed: &dyn Fn(&[u8])) -> io::Result<()> {
        let root = self.mount_root().inspect_err(|_| failed(b"mount its root"))?;
        for mount in &self.list {
            match mount.apply(root.as_fd()) {
                // The place of a link may be inside something that is shown already.
                Err(_) if matches!(mount.what, What::Link { .. }) => {}
                result => result.inspect_err(|_| failed(mount.step.as_bytes()))?,
            }
        }
        enter(root).inspect_err(|_| failed(b"change its root"))
    }

    fn mount_root(&self) -> io::Result<OwnedFd> {
        mount::mount_change(c"/", MountPropagationFlags::PRIVATE | MountPropagationFlags::REC)?;
        mount::mount(
            c"tmpfs",
            &*self.root,
            c"tmpfs",
            MountFlags::NOSUID | MountFlags::NODEV,
            c"size=64m,mode=755",
        )?;
        open_place(CWD, &self.root)
    }
}

impl Mount {
    /// Goes by descriptors, one name at a time: an earlier command may have left a link on the way,
    /// and the host's files are still within reach.
    fn apply(&self, root: BorrowedFd<'_>) -> io::Result<()> {
        let Some((name, parents)) = self.place.split_last() else { return Ok(()) };
        let mut parent = root.try_clone_to_owned()?;
        for name in parents {
            parent = make_folder(parent.as_fd(), name)?;
        }
        match &self.what {
            What::Link { target } => rustix::fs::symlinkat(&**target, &parent, &**name)?,
            What::New { kind, flags, options } => {
                process::fchdir(make_folder(parent.as_fd(), name)?)?;
                mount::mount(*kind, c".", *kind, *flags, &**options)?;
            }
            What::Bind { source, is_folder, attributes } => {
                let place = if *is_folder {
                    make_folder(parent.as_fd(), name)?
                } else {
                    let _ =
                        rustix::fs::mknodat(&parent, &**name, FileType::RegularFile, Mode::RUSR, 0);
                    open_place(parent.as_fd(), name)?
                };
                let flags = OpenTreeFlags::OPEN_TREE_CLONE
                    | OpenTreeFlags::OPEN_TREE_CLOEXEC
                    | OpenTreeFlags::AT_RECURSIVE;
                let tree = mount::open_tree(CWD, &**source, flags)?;
                restrict(tree.as_fd(), attributes | libc::MOUNT_ATTR_NOSUID)?;
                let flags = MoveMountFlags::MOVE_MOUNT_F_EMPTY_PATH
                    | MoveMountFlags::MOVE_MOUNT_T_EMPTY_PATH;
                mount::move_mount(&tree, c"", &place, c"", flags)?;
            }
        }
        Ok(())
    }
}

fn make_folder(parent: BorrowedFd<'_>, name: &CStr) -> io::Result<OwnedFd> {
    let _ = rustix::fs::mkdirat(parent, name, Mode::from_raw_mode(0o755));
    open_place(parent, name)
}

/// A link is opened as itself, so that going on through it fails.
fn open_place(parent: BorrowedFd<'_>, name: &CStr) -> io::Result<OwnedFd> {
    Ok(rustix::fs::openat(
        parent,
        name,
        OFlags::PATH | OFlags::NOFOLLOW | OFlags::CLOEXEC,
        Mode::empty(),
    )?)
}

fn restrict(tree: BorrowedFd<'_>, attributes: u64) -> io::Result<()> {
    let change =
        libc::mount_attr { attr_set: attributes, attr_clr: 0, propagation: 0, userns_fd: 0 };
    let flags = libc::AT_EMPTY_PATH | libc::AT_RECURSIVE;
    // SAFETY: the path and the structure outlive the call, which only reads them.
    checked(unsafe {
        libc::syscall(
            libc::SYS_mount_setattr,
            tree.as_raw_fd(),
            c"".as_ptr(),
            flags,
            &change,
            size_of_val(&change),
        )
    })?;
    Ok(())
}

/// Stacks the old root on the new one, then lets it go.
fn enter(root: OwnedFd) -> io::Result<()> {
    process::fchdir(root)?;
    process::pivot_root(c".", c".")?;
    mount::unmount(c".", UnmountFlags::DETACH)?;
    Ok(process::chdir(c"/")?)
}
