use std::time::Duration;

use whodunit_source::graph::{Budget, ScipError, ScipImport};
use whodunit_source::{Error as SourceError, Snapshot};

use crate::source::Scope;
use crate::{Context, Result};

/// Replaces the repository's imported index.
pub fn import_scip(context: &Context, scope: &Scope, index: &[u8]) -> Result<ScipImport> {
    let snapshot = only_snapshot(context, scope)?;
    let indexed = context.index().open(&snapshot);
    let graph =
        context.graph(&indexed, Budget { time: Duration::MAX, bytes: usize::MAX, near: None })?;
    context.redacted(&graph.import_scip(index, &context.scip_folder(snapshot.repository()))?)
}

/// Says whether there was an index to forget.
pub fn forget_scip(context: &Context, scope: &Scope) -> Result<bool> {
    let folder = context.scip_folder(only_snapshot(context, scope)?.repository());
    let exists = folder.exists();
    if exists {
        std::fs::remove_dir_all(&folder).map_err(|cause| ScipError::Unsaved { folder, cause })?;
    }
    Ok(exists)
}

fn only_snapshot(context: &Context, scope: &Scope) -> Result<Snapshot> {
    let [snapshot] = scope.snapshots(context)?.try_into().map_err(|_| {
        SourceError::Invalid("a SCIP index belongs to one repository; name it with --repo".into())
    })?;
    Ok(snapshot)
}
