#!/usr/bin/env bash
# Runs Linux's git for git.c, and leaves the work tree's path as Git for Windows would write it.
set -euo pipefail
output=$1
cd "$2"
[ -z "$3" ] || export GIT_COMMITTER_DATE=$3
shift 3

words=() work_tree='' previous=''
for word in "$@"; do
  if [[ $word == [A-Z]:\\* ]]; then
    word=${word//\\//}
    [ "$previous" != --work-tree ] || work_tree=$word
    word="$WINEPREFIX/dosdevices/${word,}"
  fi
  # Linux's git cannot follow the path that is written below.
  [ "$word" != --git-dir ] || export GIT_WORK_TREE=$PWD
  words+=("$word")
  previous=$word
done
git "${words[@]}" >"$output" 2>"$output.error" || { mv "$output.error" "$output"; exit 1; }
[ -z "$work_tree" ] || git config --file config core.worktree "$work_tree"
