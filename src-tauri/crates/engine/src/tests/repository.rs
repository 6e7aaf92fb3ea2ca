//! A real repository for an agent to harm, and what git itself says of it.

use std::process::Command;

use super::agent::Stage;
use super::world::*;

/// Two branches, a tag, two stashes, a hook, and work that is staged, unstaged and untracked.
const HISTORY: &str = "
    echo a > a; echo b > b; git add -A; git commit -qm one; git tag -am first v1
    echo two >> a; git commit -qam two
    git switch -qc feature; echo idea > idea; git add -A; git commit -qm idea; git switch -q main
    echo older >> b; git stash -q; echo newer >> b; git stash -q
    mkdir -p .git/hooks .git/info; echo 'exit 0' > .git/hooks/pre-push; chmod +x .git/hooks/pre-push
    echo scratch > .git/info/exclude; git config user.token hunter2
    echo staged >> a; git add a; echo unstaged >> a; echo new > new";

const STATE: &str = "
    test -n \"$(ls -A .git 2>/dev/null)\" || exit 0
    git for-each-ref --format='%(refname) %(objectname)'; git symbolic-ref -q HEAD || git rev-parse HEAD
    git stash list --format='stash %H %gs'; git ls-files --stage; git config --local --list; git worktree list
    git --no-optional-locks status; cd $(git rev-parse --git-common-dir); ls -l hooks 2>/dev/null | grep ^- | cut -c1-10; cat info/exclude";

impl Stage {
    pub fn with_repository() -> Self {
        Self::with_repository_made_by("git init -qb main --template=")
    }

    pub fn with_repository_made_by(init: &str) -> Self {
        let stage = Self::new(&[]);
        stage.sh(&format!("{init}\n{HISTORY}"));
        stage
    }

    fn try_sh(&self, script: &str) -> (bool, String) {
        let mut shell = Command::new("sh");
        shell
            .env_clear()
            .env("PATH", std::env::var_os("PATH").unwrap())
            .env("HOME", self.path(""))
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .env("GIT_ALLOW_PROTOCOL", "file");
        for role in ["AUTHOR", "COMMITTER"] {
            shell.env(format!("GIT_{role}_NAME"), "dev");
            shell.env(format!("GIT_{role}_EMAIL"), "dev@example.com");
        }
        let folder = if self.exists("p") { "p" } else { "" };
        let done = shell
            .current_dir(self.path(folder))
            .args(["-c", script])
            .output()
            .unwrap();
        let said = [done.stdout, done.stderr].concat();
        (
            done.status.success(),
            String::from_utf8_lossy(&said).trim().into(),
        )
    }

    /// As the person, in the project.
    pub fn sh(&self, script: &str) -> String {
        let (is_done, said) = self.try_sh(&format!("set -e\n{script}"));
        assert!(is_done, "{script}: {said}");
        said
    }

    /// As an agent. The command may fail.
    pub fn agent_runs(&self, command: &str) {
        self.session("s")
            .run(command, || drop(self.try_sh(command)));
    }

    /// Git's own account of the repository, and the working files.
    pub fn git_state(&self) -> (String, Tree) {
        let mut files = if self.exists("p") {
            self.tree("p")
        } else {
            Tree::new()
        };
        files.retain(|path, _| !path.iter().any(|name| name == ".git"));
        (self.try_sh(STATE).1, files)
    }

    #[track_caller]
    pub fn assert_sound(&self) {
        assert_eq!(self.sh("git fsck --full --no-dangling --no-progress; find .git -name '*.lock' -o -name '.backtrail-*'"), "");
    }

    pub fn plan_last(&self) -> Plan {
        self.engine.refresh(&self.abs("p"), true).unwrap();
        let change = self
            .engine
            .last_change(Some(&self.abs("p")), false, false)
            .unwrap();
        self.engine
            .plan(&Request::Undo(UndoRequest::new(&change.id)))
            .unwrap()
    }
}
