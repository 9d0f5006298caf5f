package slurm

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"queuescope/pkg/hpc"
)

// Shares implements hpc.Scheduler.
func (s *Scheduler) Shares(ctx context.Context) (hpc.Listing[hpc.Share], error) {
	if !s.config.Accounting {
		return hpc.Listing[hpc.Share]{}, errors.New("there is no fair share, because the cluster has no accounting: it needs slurmdbd")
	}
	return list(ctx, s.runner, command("sshare", "--all", "--partition", "--noheader", "--parsable2",
		"--format=Account,User,Partition,RawShares,NormShares,RawUsage,EffectvUsage,FairShare"), parseShares)
}

func parseShares(out hpc.Output) ([]hpc.Share, error) {
	var shares []hpc.Share
	err := eachLine(out, func(line string) error {
		f := strings.Split(line, "|") // only administrators name accounts
		if len(f) != 8 {
			return fmt.Errorf("sshare printed %.100q, so %w", line, errFraming)
		}
		shares = append(shares, hpc.Share{
			Account:          strings.TrimSpace(f[0]), // indented to draw the tree
			User:             f[1],
			Partition:        f[2],
			Shares:           hpc.ParseNumber(f[3]),
			NormalizedShares: hpc.ParseNumber(f[4]),
			Usage:            hpc.ParseNumber(f[5]),
			NormalizedUsage:  hpc.ParseNumber(f[6]),
			Fairshare:        hpc.ParseNumber(f[7]),
		})
		return nil
	})
	return shares, err
}
