// Every call that the page can make, as `name(arguments) -> Result = body;`.
//
// This table is the only list of them. `calls/mod.rs` turns it into the dispatcher, and the engine's `wire` test turns
// it into the page's typed functions. After a change, run `UPDATE_WIRE=1 cargo test wire`.
//
// The page shows text from stores, so it is not trusted with the disk. It may name a path only if history has it. Any
// other path comes from a drop, a system dialog or the app's arguments, and a plan is applied by its id.

calls! {
    given app, engine, plans;

    // Changes.
    /// Newest first. Each change lists at most `most_files` of its files.
    changes(filter: ChangeFilter, offset: usize, limit: usize, most_files: usize) -> Vec<ChangeGroup> =
        engine.changes(&filter, offset, limit, most_files);
    change_days(filter: ChangeFilter) -> Vec<ChangeDay> = engine.change_days(&filter);
    change_agents() -> Vec<String> = engine.change_agents();
    count_lines(changes: Vec<String>) -> Vec<Option<LineCounts>> = engine.count_lines(&changes);
    review(change: String) -> Review = engine.review(&change, Detail::Brief);
    change_diff(change: String, path: AbsPath) -> FileDiff = engine.change_diff(&change, &path);
    change_tables(change: String, path: AbsPath, page: TablePage) -> DatabaseDiff = engine.change_tables(&change, &path, &page);

    // Home, and lost files.
    /// Call once as the page loads. At the first start it begins a search of the home folder.
    begin() -> () = folders::begin(app);
    dismissed() -> Vec<String> = Ok(engine.dismissed());
    set_dismissed(card: String, is_dismissed: bool) -> () = engine.set_dismissed(card, is_dismissed);
    lost(filter: Filter, most_files: usize) -> Vec<LostGroup> = engine.lost(&filter, most_files);
    plan_deleted_by(change: String) -> Offer =
        plans.plan_restore(engine.request_for_deleted_by(&change)?, Control::Window);
    plan_lost(filter: Filter, only_unexplained: bool) -> Offer =
        plans.plan_restore(engine.request_for_lost(filter, only_unexplained)?, Control::Window);

    // Browsing.
    overview() -> Overview = engine.overview();
    stores() -> Vec<StoreDetail> = engine.stores();
    /// Null if the snapshot is not a note.
    note(snapshot: SnapshotRef) -> Option<Note> = engine.note(&snapshot);
    days(filter: Filter) -> Vec<Day> = engine.days(&filter);
    activity(filter: Filter) -> Activity = engine.activity(&filter);
    snapshots(filter: Filter, offset: usize, limit: usize) -> Vec<TimelineRow> = engine.rows(&filter, offset, limit);
    files(filter: Filter, only_deleted: bool, limit: usize) -> FilePage =
        engine.files_or_lost(&filter, only_deleted).map(|files| FilePage::first(files, limit));
    compare(snapshot: SnapshotRef) -> Comparison = engine.compare(&snapshot, None, &[], Detail::Brief);
    versions(path: AbsPath) -> Vec<Version> = engine.versions(&path);
    version_lines(path: AbsPath) -> Vec<VersionLines> = engine.version_lines(&path);
    /// A side that is null is the disk.
    file_diff(path: AbsPath, left: Option<SnapshotRef>, right: Option<SnapshotRef>) -> FileDiff =
        engine.file_diff(&path, left.as_ref(), right.as_ref());
    compare_tables(path: AbsPath, left: SnapshotRef, right: Option<SnapshotRef>, page: TablePage) -> DatabaseDiff =
        engine.compare_tables(&path, &left, right.as_ref(), &page);
    /// The matches arrive as events. Searches are numbered from 1, and each one stops those before it.
    grep(number: u32, text: String, filter: Filter) -> GrepReport = search::start(app, number, &text, &filter);
    stop_grep(number: u32) -> () = { search::stop(number); Ok(()) };

    // Restoring.
    /// Reads a typed time, and gives it in RFC 3339. Null if the text is not a time in the past.
    parse_time(text: String) -> Option<String> =
        Ok(words::parse_past_time(&text, engine.context()).map(|time| time.to_string()));
    /// Set `is_from_notice` if the user clicked on the notice that describes the restore being undone.
    plan(request: Request, is_from_notice: bool) -> Offer =
        plans.plan_restore(request, if is_from_notice { Control::Notice } else { Control::Window });
    /// Asks the user for a file or a folder to restore to. Null if they closed the dialog.
    plan_elsewhere(request: Request, is_one_file: bool) -> Option<Offer> =
        files::plan_elsewhere(app, request, is_one_file);
    /// Plans the same request against the disk as it is now, with purging turned on or off if `purge` is given.
    plan_again(plan: String, purge: Option<bool>) -> Preview = plans.plan_restore_again(&plan, purge);
    /// Plans the same restore for only some of its files.
    narrow(plan: String, paths: Vec<AbsPath>) -> Preview = plans.narrow(&plan, paths);
    choose(plan: String, conflict: String, side: Choice) -> Preview = plans.choose(&plan, conflict, side);
    apply(plan: String) -> Report = plans.apply_restore(&plan, Control::Window);
    undo_state(project: Option<AbsPath>) -> UndoState = engine.undo_state(project.as_ref());
    restores() -> Vec<LoggedRestore> = engine.restores();

    // Pins and retention.
    set_pinned(snapshot: SnapshotRef, pinned: bool) -> PinReport = engine.set_pinned(&snapshot, pinned);
    limits() -> Limits = engine.limits();
    outlook(limits: Limits) -> Outlook = Ok(Outlook::of(&engine.plan_prune(limits)?, engine.tool_retention(limits.days)?));
    plan_prune(limits: Limits) -> PrunePlan = plans.plan_prune(limits);
    /// Prunes the vault and these stores, and saves the plan's limits as ours and as those of these tools.
    prune(plan: String, stores: Vec<AbsPath>, tools: Vec<String>) -> PruneReport =
        plans.apply_prune(&plan, &stores, &tools);
    vault_use() -> VaultUse = engine.vault_use();
    set_vault_cap(cap: u64) -> VaultUse = engine.set_vault_cap(cap).and_then(|()| engine.vault_use());
    repair() -> RepairReport = engine.plan_repair().and_then(|plan| engine.repair(&plan));
    plan_forget(path: AbsPath) -> ForgetPlan = plans.plan_forget(&path);
    forget(plan: String) -> () = plans.apply_forget(&plan);
    plan_forget_label(change: String, project: AbsPath) -> LabelPlan =
        plans.plan_forget_label(&SnapshotRef::new(change, project));
    forget_label(plan: String) -> () = plans.apply_forget_label(&plan);

    // Protecting projects.
    checkpoint(project: AbsPath, details: CheckpointDetails) -> CheckpointReport =
        projects::checkpoint(engine, project, details);
    /// With no project, asks the user for a folder. Null if they closed the dialog.
    protect(project: Option<AbsPath>) -> Option<ProtectReport> = projects::protect(app, project);
    unprotect(project: AbsPath) -> AbsPath = engine.unprotect(&project.to_path());
    protection(project: AbsPath) -> Protection = engine.protection(&project);
    safeguards() -> Safeguards = engine.safeguards();
    plan_protect_all() -> ProtectAllPlan = plans.plan_protect_all(&projects::hook_program(engine)?);
    protect_all(plan: String, starts_at_login: bool) -> SetupReport = projects::protect_all(app, &plan, starts_at_login);
    set_project_budget(bytes: u64) -> () = engine.set_project_budget(bytes);
    losses() -> Vec<Loss> = engine.losses();
    plan_hook(agent: Agent, installs: bool) -> HookPlan =
        plans.plan_hook(agent, installs.then(|| projects::hook_program(engine)).transpose()?);
    apply_hook(plan: String) -> () = plans.apply_hook(&plan);

    // Other programs.
    open_in_editor(snapshot: SnapshotRef, path: AbsPath) -> () = engine.open_in_editor(&snapshot, &path);
    open_in_diff_tool(path: AbsPath, left: Option<SnapshotRef>, right: Option<SnapshotRef>) -> () =
        engine.open_in_diff_tool(&path, left.as_ref(), right.as_ref());
    /// Shows a copy of that snapshot's version in the file manager, or with no snapshot, the file on disk.
    reveal(snapshot: Option<SnapshotRef>, path: AbsPath) -> () = files::reveal(engine, snapshot.as_ref(), path);

    // The files that the user dropped on the window or opened with it.
    take_open_request() -> Option<OpenRequest> = Ok(open_requests::take(app));
    look_for_brought() -> Vec<Lookup> = folders::look_for_brought(app);
    /// Does what a drop does, with files from a dialog.
    choose_files() -> () = { open_requests::show_history(app, dialogs::pick_files(app, "Show the history of"), None); Ok(()) };

    // Where Backtrail looks.
    add_home() -> () = folders::add_roots(app, &[engine.context().home().into()]);
    choose_roots() -> () = folders::add_roots(app, &dialogs::pick_folders(app, "Choose folders to search"));
    remove_root(root: AbsPath) -> () = folders::remove_root(app, &root);
    choose_store() -> () = folders::choose_store(app);
    remove_store(place: AbsPath) -> () = folders::remove_store(app, &place);
    /// Asks the user where a project has moved to, and gives that folder. Null if they closed the dialog.
    locate(project: AbsPath) -> Option<AbsPath> = folders::locate(app, &project);
    search_again() -> () = { folders::search(app); Ok(()) };
    is_searching() -> bool = Ok(folders::is_searching(app));

    // Settings.
    settings() -> SettingsView = settings::view(app);
    set_preferences(preferences: Preferences) -> () = settings::set_preferences(app, preferences);
    link_command() -> () = engine.link_command(&projects::hook_program(engine)?);
    found_programs() -> FoundPrograms = Ok(engine.found_programs());
    edit_settings() -> () = engine.edit_settings();
    geometry() -> Geometry = Ok(window::saved_geometry(app));
    save_geometry(geometry: Geometry) -> () = { window::save_geometry(app, geometry); Ok(()) };
}
