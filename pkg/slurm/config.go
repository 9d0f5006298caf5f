package slurm

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"queuescope/pkg/hpc"
)

// config is what matters of slurm.conf.
type config struct {
	hpc.Site
	slurmUser  string
	tracksGPUs bool // whether TRES strings mention GPUs
}

// Detect is an hpc.Detector.
func Detect(ctx context.Context, runner hpc.Runner, user string) (hpc.Scheduler, error) {
	s := &Scheduler{runner: runner, user: user}
	err := runner.Run(ctx, command("scontrol", "show", "config"), func(out hpc.Output) (err error) {
		s.config, err = parseConfig(out)
		return err
	})
	if err != nil {
		return nil, err
	}
	if s.config.OwnJobsOnly && s.isOperator(ctx) {
		s.config.OwnJobsOnly = false
	}
	return s, nil
}

func parseConfig(r io.Reader) (config, error) {
	values := map[string]string{}
	err := eachLine(r, func(line string) error {
		if key, value, ok := strings.Cut(line, "="); ok {
			values[strings.TrimSpace(key)] = strings.TrimSpace(value)
		}
		return nil
	})
	if err != nil {
		return config{}, err
	}
	if values["SLURM_VERSION"] == "" {
		return config{}, errors.New(`"scontrol show config" did not print Slurm's version: check that scontrol on the login node is Slurm's own`)
	}
	has := func(key, name string) bool { return slices.Contains(strings.Split(values[key], ","), name) }
	slurmUser, _, _ := strings.Cut(values["SlurmUser"], "(")
	return config{
		Site: hpc.Site{
			Scheduler:   "slurm",
			Version:     values["SLURM_VERSION"],
			Accounting:  strings.HasSuffix(values["AccountingStorageType"], "slurmdbd"),
			OwnJobsOnly: has("PrivateData", "jobs"),
		},
		slurmUser:  slurmUser,
		tracksGPUs: has("AccountingStorageTRES", "gres/gpu"),
	}, nil
}

func (s *Scheduler) isAdministrator() bool { return s.user == "root" || s.user == s.config.slurmUser }

// isOperator reports whether PrivateData is known not to apply to the account.
func (s *Scheduler) isOperator(ctx context.Context) bool {
	if s.isAdministrator() {
		return true
	}
	if !s.config.Accounting {
		return false
	}
	operator := false
	cmd := command("sacctmgr", "--noheader", "--parsable2", "show", "user", "names="+s.user, "format=AdminLevel")
	err := s.runner.Run(ctx, cmd, func(out hpc.Output) error {
		return eachLine(out, func(level string) error {
			operator = level == "Operator" || level == "Administrator"
			return nil
		})
	})
	return operator && err == nil
}
