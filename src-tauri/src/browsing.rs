//! Commands that only look.

use backtrail_engine::{
    AbsPath, Activity, Comparison, DatabaseDiff, Day, Detail, FileDiff, Filter, Note, Overview, Result, SnapshotRef,
    StoreDetail, TablePage, TimelineRow, Version,
};
use tauri::{AppHandle, command};

use crate::host::off_thread;
use crate::messages::FilePage;

#[command]
pub async fn overview(app: AppHandle) -> Result<Overview> {
    off_thread(app, |host| host.engine.overview()).await
}

#[command]
pub async fn stores(app: AppHandle) -> Result<Vec<StoreDetail>> {
    off_thread(app, |host| host.engine.stores()).await
}

#[command]
pub async fn note(app: AppHandle, snapshot: SnapshotRef) -> Result<Option<Note>> {
    off_thread(app, move |host| host.engine.note(&snapshot)).await
}

#[command]
pub async fn days(app: AppHandle, filter: Filter) -> Result<Vec<Day>> {
    off_thread(app, move |host| host.engine.days(&filter)).await
}

#[command]
pub async fn activity(app: AppHandle, filter: Filter) -> Result<Activity> {
    off_thread(app, move |host| host.engine.activity(&filter)).await
}

#[command]
pub async fn snapshots(app: AppHandle, filter: Filter, offset: usize, limit: usize) -> Result<Vec<TimelineRow>> {
    off_thread(app, move |host| host.engine.rows(&filter, offset, limit)).await
}

#[command]
pub async fn files(app: AppHandle, filter: Filter, only_deleted: bool, limit: usize) -> Result<FilePage> {
    off_thread(app, move |host| {
        let mut files = host.engine.files(&filter, only_deleted)?;
        let total = files.len();
        files.truncate(limit);
        Ok(FilePage { total, files })
    })
    .await
}

#[command]
pub async fn compare(app: AppHandle, snapshot: SnapshotRef) -> Result<Comparison> {
    off_thread(app, move |host| host.engine.compare(&snapshot, None, &[], Detail::Brief)).await
}

#[command]
pub async fn versions(app: AppHandle, path: AbsPath) -> Result<Vec<Version>> {
    off_thread(app, move |host| host.engine.versions(&path)).await
}

#[command]
pub async fn file_diff(
    app: AppHandle,
    path: AbsPath,
    old: Option<SnapshotRef>,
    new: Option<SnapshotRef>,
) -> Result<FileDiff> {
    off_thread(app, move |host| host.engine.file_diff(&path, old.as_ref(), new.as_ref())).await
}

#[command]
pub async fn compare_tables(
    app: AppHandle,
    path: AbsPath,
    old: SnapshotRef,
    new: Option<SnapshotRef>,
    page: TablePage,
) -> Result<DatabaseDiff> {
    off_thread(app, move |host| host.engine.compare_tables(&path, &old, new.as_ref(), &page)).await
}
