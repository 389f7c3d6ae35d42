//! `scripts/slurm`, with mocks of Slurm's commands.

use crate::common::{CommandOutput, ScratchDirectory, get_repo_path};
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

/// Queues the tasks in the file `queue`, and rejects an index that is not below MaxArraySize.
const SBATCH: &str = r#"
while [ $# -gt 1 ]; do [ "$1" != --array ] || indices=$2; shift; done
echo "$indices" >>submissions
job=$(wc -l <submissions)
for index in ${indices//,/ }; do
    [ "$index" -lt 2 ] || { echo "Invalid job array specification" >&2; exit 1; }
    echo "$job $index $1" >>queue
done
echo "$job"
"#;

/// The jobs are in a hidden partition. They are listed once, and then run, except for task 1 of job 1.
const SQUEUE: &str = r#"
[[ " $* " == *" --all "* && -z ${SQUEUE_STATES:-} ]] || exit 0
[ -e listed ] || { touch listed; cut -d ' ' -f 1 queue; exit 0; }
while read -r job index script; do
    [ "$job $index" = "1 1" ] || SLURM_ARRAY_TASK_ID=$index bash "$script" >&2 </dev/null
done <queue
: >queue
"#;

#[test]
fn shards_are_split_into_arrays_awaited_in_hidden_partitions_and_resubmitted() {
    let scratch = ScratchDirectory::new();
    let mocks =
        [("sbatch", SBATCH), ("squeue", SQUEUE), ("scontrol", "echo 'MaxArraySize   = 2'"), ("scancel", "")];
    for (name, script) in mocks {
        let path = format!("bin/{name}");
        scratch.write_file(&path, format!("#!/usr/bin/env bash\n{script}\n"));
        std::fs::set_permissions(scratch.get_path(&path), PermissionsExt::from_mode(0o755)).unwrap();
    }
    let mut command = Command::new(get_repo_path("scripts/slurm"));
    command
        .current_dir(scratch.get_path(""))
        .env("PATH", format!("{}:{}", scratch.get_path("bin").display(), std::env::var("PATH").unwrap()))
        .env("PTO_COSIM", env!("CARGO_BIN_EXE_pto-cosim"))
        .env("SQUEUE_STATES", "RUNNING")
        .args(["night", "3", "--config", &get_repo_path("examples/mini/mini.toml")])
        .args(["--", "--tests", "6", "--test", "random-*"]);
    CommandOutput::capture(&mut command).assert_status(0).assert_last_line("6 passed, 0 failed");
    assert_eq!(scratch.read_file("submissions"), "0,1\n0\n1\n");
}
