package lab

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
)

// liveNodes have a slurmd. The node d1 has none, and is down.
var liveNodes = []string{"c1", "c2", "c3", "g1", "g2"}

const slurmConf = `ClusterName=lab
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort={ctld}
SlurmUser={user}
SlurmdUser={user}
AuthInfo=socket={dir}/munge.socket
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
StateSaveLocation={dir}/state
SlurmdSpoolDir={dir}/spool/%n
SlurmctldPidFile={dir}/slurmctld.pid
SlurmdPidFile={dir}/slurmd-%n.pid
MailProg=/bin/true
MpiDefault=none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
JobAcctGatherType=jobacct_gather/linux
SlurmdParameters=config_overrides
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
DefMemPerCPU=500
GresTypes=gpu
SchedulerParameters=bf_interval=1,sched_interval=1,batch_sched_delay=0,sched_min_interval=0
MinJobAge=3600
MaxArraySize=200001
MaxJobCount=300000
KillWait=1

NodeName=DEFAULT CPUs=8 RealMemory=16000
NodeName=c1 NodeAddr=127.0.0.1 Port={port} Features=intel,ib
NodeName=c2 NodeAddr=127.0.0.1 Port={port} Features=intel
NodeName=c3 NodeAddr=127.0.0.1 Port={port} Features=amd
NodeName=d1 NodeAddr=127.0.0.1 Port={port} State=DOWN Reason="no power"
NodeName=g1 NodeAddr=127.0.0.1 Port={port} CPUs=16 RealMemory=64000 Gres=gpu:a100:4
NodeName=g2 NodeAddr=127.0.0.1 Port={port} CPUs=16 RealMemory=64000 Gres=gpu:t4:2,gpu:a40:1

PartitionName=short Nodes=c[1-3] MaxTime=4:00:00 Default=YES
PartitionName=long Nodes=c[1-2],d1 MaxTime=7-0
PartitionName=gpu Nodes=g[1-2] MaxTime=INFINITE
PartitionName=secret Nodes=c2 MaxTime=1-0 Hidden=YES
PartitionName=closed Nodes=c3 MaxTime=1-0 State=DOWN
`

const accountingConf = `AccountingStorageType=accounting_storage/slurmdbd
AccountingStorageHost=127.0.0.1
AccountingStoragePort={dbd}
AccountingStoragePass={dir}/munge.socket
PriorityType=priority/multifactor
`

// Plain files serve as GPUs.
const gresConf = `NodeName=g1 Name=gpu Type=a100 File={dir}/dev/gpu[0-3]
NodeName=g2 Name=gpu Type=t4 File={dir}/dev/gpu[4-5]
NodeName=g2 Name=gpu Type=a40 File={dir}/dev/gpu6
`

const slurmdbdConf = `AuthInfo=socket={dir}/munge.socket
DbdHost=localhost
DbdAddr=127.0.0.1
DbdPort={dbd}
CommunicationParameters=NoInAddrAny
SlurmUser={user}
PidFile={dir}/slurmdbd.pid
StorageType=accounting_storage/mysql
StorageHost=localhost
StorageUser=slurm
`

func (l *Lab) startSlurm() error {
	dbdPort := FreePort()
	if err := l.configureSlurm(dbdPort); err != nil {
		return err
	}
	socket := l.Path("munge.socket")
	_, err := l.StartDaemon("munged", nil, Listening("unix", socket), "munged", "--foreground", "--force", "--socket="+socket,
		"--key-file="+l.Path("munge.key"), "--pid-file="+l.Path("munged.pid"), "--seed-file="+l.Path("munged.seed"))
	if err == nil && !l.options.NoAccounting {
		err = l.startAccounting(dbdPort)
	}
	if err != nil {
		return err
	}
	if _, err := l.StartDaemon("slurmctld", nil, l.prints("UP", "scontrol", "ping"), "slurmctld", "-D", "-i"); err != nil {
		return err
	}
	for _, node := range liveNodes {
		if _, err := l.StartDaemon("slurmd-"+node, nil, func() error { return nil }, "slurmd", "-D", "-N", node); err != nil {
			return err
		}
	}
	for _, node := range liveNodes {
		d := l.Daemon("slurmd-" + node)
		d.ready = l.prints("State=IDLE ", "scontrol", "show", "node", node)
		if err := d.await(); err != nil {
			return err
		}
	}
	return nil
}

// prints returns a check that a command's output holds text.
func (l *Lab) prints(text string, args ...string) func() error {
	return func() error {
		out, err := l.Run(args...)
		if err == nil && !strings.Contains(out, text) {
			err = fmt.Errorf("%s printed %q", args[0], out)
		}
		return err
	}
}

func (l *Lab) configureSlurm(dbdPort int) error {
	conf := slurmConf
	if !l.options.NoAccounting {
		conf += accountingConf
		if !l.options.UntrackedGPUs {
			conf += "AccountingStorageTRES=gres/gpu,gres/gpu:a100,gres/gpu:t4,gres/gpu:a40\n"
		}
	}
	for _, line := range l.options.Conf {
		// Slurm complains of an option that is set twice.
		if key, _, _ := strings.Cut(line, "="); key != "NodeName" && key != "PartitionName" {
			conf = strings.Replace(conf, "\n"+key+"=", "\n#"+key+"=", 1)
		}
		conf += line + "\n"
	}
	for strings.Contains(conf, "{port}") {
		conf = strings.Replace(conf, "{port}", fmt.Sprint(FreePort()), 1)
	}
	fill := strings.NewReplacer("{dir}", l.Dir, "{user}", caller(), "{ctld}", fmt.Sprint(FreePort()), "{dbd}", fmt.Sprint(dbdPort)).Replace
	err := errors.Join(
		l.write("slurm.conf", fill(conf), 0o644),
		l.write("gres.conf", fill(gresConf), 0o644),
		l.write("slurmdbd.conf", fill(slurmdbdConf)+strings.Join(l.options.Accounting, "\n"), 0o600),
		l.write("munge.key", rand.Text()+rand.Text(), 0o600),
		os.Mkdir(l.Path("state"), 0o700),
	)
	if SlurmPrefix() == "/usr" {
		// No cgroup is used, but slurmd loads a plugin for them. That for version 2 needs systemd, which a container lacks.
		err = errors.Join(err, l.write("cgroup.conf", "CgroupPlugin=cgroup/v1\n", 0o644))
	}
	for i := range 7 {
		err = errors.Join(err, l.write(fmt.Sprintf("dev/gpu%d", i), "", 0o644))
	}
	for _, node := range liveNodes {
		err = errors.Join(err, os.MkdirAll(l.Path("spool", node), 0o755))
	}
	return err
}

func (l *Lab) startAccounting(dbdPort int) error {
	// The database checks no password and has no port: its folder's mode is what guards it.
	socket := l.Path("mariadb", "socket")
	if err := os.MkdirAll(l.Path("mariadb", "data"), 0o700); err != nil {
		return err
	}
	options := []string{
		"--no-defaults", "--user=" + caller(), "--datadir=" + l.Path("mariadb", "data"), "--tmpdir=" + l.Path("mariadb"),
		"--innodb-flush-log-at-trx-commit=0", "--innodb-buffer-pool-size=512M", "--debug-no-sync",
	}
	if _, err := l.Run(slices.Concat([]string{"mariadb-install-db"}, options, []string{"--skip-test-db", "--skip-name-resolve"})...); err != nil {
		return err
	}
	_, err := l.StartDaemon("mariadbd", nil, Listening("unix", socket),
		slices.Concat([]string{"mariadbd"}, options, []string{"--socket=" + socket, "--skip-networking", "--skip-grant-tables"})...)
	if err != nil {
		return err
	}
	_, err = l.StartDaemon("slurmdbd", []string{"MYSQL_UNIX_PORT=" + socket}, Listening("tcp", fmt.Sprintf("127.0.0.1:%d", dbdPort)), "slurmdbd", "-D")
	if err != nil {
		return err
	}
	for _, change := range []string{
		"add cluster lab",
		"add account physics fairshare=30",
		"add account biology fairshare=10",
		"add user " + l.Account("alice").Owner + " account=physics fairshare=3",
		"add user " + l.Account("bob").Owner + " account=biology fairshare=1",
	} {
		if _, err := l.Run(append([]string{"sacctmgr", "--immediate"}, strings.Fields(change)...)...); err != nil {
			return err
		}
	}
	return nil
}
