#!/usr/bin/env bash
# Run the sample on a one-node Slurm, cancel a job on the way, and compare with a local run.
# For a disposable machine, as root, after:
#   apt-get install slurmctld slurmd slurm-client munge iproute2
#   .venv/bin/uv pip install --python .venv/bin/python -c constraints.txt -e '.[slurm]'
# SETTINGS may hold further lines of config.yaml, such as a shorter span of years.
# The daemons run in namespaces of their own, with only loopback and a private /etc/slurm.
set -euo pipefail
if [ "${1:-}" != inside ]; then exec unshare --net --mount "$0" inside; fi
ip link set lo up

export PATH="$(cd "$(dirname "$0")/.." && pwd)/.venv/bin:$PATH"
work=$(mktemp -d)
chmod 755 "$work"
mkdir "$work"/{etc,state,spool,local,cluster}
mount --bind "$work/etc" /etc/slurm
trap 'kill $(jobs -p) 2>/dev/null; wait; rm -rf "$work"' EXIT

host=$(hostname -s)
cat >/etc/slurm/slurm.conf <<CONF
ClusterName=test
SlurmctldHost=$host(127.0.0.1)
AuthInfo=socket=$work/munge.socket
CommunicationParameters=NoAddrCache
StateSaveLocation=$work/state
SlurmdSpoolDir=$work/spool
SlurmctldPidFile=$work/slurmctld.pid
SlurmdPidFile=$work/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SchedulerParameters=sched_interval=1,batch_sched_delay=0
SlurmdParameters=config_overrides
MinJobAge=3600
NodeName=$host NodeAddr=127.0.0.1 CPUs=8 RealMemory=16000
PartitionName=main Nodes=ALL Default=YES
CONF
# getaddrinfo hides IPv4 from a host whose only IPv4 address is 127.0.0.1.
ip address add 127.0.0.2/8 dev lo
mungekey --create --keyfile "$work/munge.key"
munged --foreground --force --key-file "$work/munge.key" --socket "$work/munge.socket" \
  --pid-file "$work/munge.pid" --seed-file "$work/munge.seed" 2>"$work/munge.log" &
sleep 1
slurmctld -D 2>"$work/slurmctld.log" &
slurmd -D 2>"$work/slurmd.log" &
for _ in $(seq 30); do [ "$(sinfo -h -o %t 2>/dev/null)" = idle ] && break || sleep 1; done
[ "$(sinfo -h -o %t)" = idle ] || { tail "$work"/*.log; exit 1; }

variants='robustness: {no_lags: {panel: {lags: 0}}, type_8: {heatwaves: {quantile_type: 8}}}'
printf '%s\n' "$variants" "${SETTINGS:-}" >"$work/local/config.yaml"
printf '%s\n' "$variants" "${SETTINGS:-}" 'tiles: 3' >"$work/cluster/config.yaml"
(cd "$work/local" && heatwave-econ run robustness --quiet all)

cd "$work/cluster"
fail() { tail -n 25 run.log .snakemake/slurm_logs/*/*/*.log; exit 1; }
heatwave-econ run robustness --profile slurm --slurm-no-account --slurm-status-command squeue \
  --slurm-init-seconds-before-status-checks 2 --seconds-between-status-checks 2 >run.log 2>&1 &
run=$!
until victim=$(squeue -h -t RUNNING -o '%i %k' | awk '/measure_heatwaves/ {print $1; exit}') && [ -n "$victim" ]; do
  kill -0 $run || fail
  sleep 0.2
done
scancel "$victim"
wait $run || fail

echo "Slurm jobs by state, after cancelling job $victim:"
squeue -h -t all -o %T | sort | uniq -c
[ "$(squeue -h -t all -j "$victim" -o %T)" = CANCELLED ]
for file in heatwaves.parquet summary.json inference.json robustness.json paper.pdf report.html; do
  cmp "results/sample/$file" "../local/results/sample/$file"
done
echo "The cluster's results equal the local run's, byte for byte."
