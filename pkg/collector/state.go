package collector

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/gofrs/flock"

	"queuescope/pkg/hpc"
	"queuescope/pkg/oidc"
)

// stateVersion is raised by any change that an older program would lose or misread.
const stateVersion = 1

// state is all that survives a restart. Nothing in it is secret.
type state struct {
	Version    int          `json:"version"`
	Collectors []*collector `json:"collectors"`
	Pins       []pin        `json:"pins"`
}

// pin is the host key that one person's collectors trust. Were it shared, the first
// person to name a host would choose the key to which the others' secrets go.
type pin struct {
	Owner oidc.Identity `json:"owner"`
	Host  string        `json:"host"`
	Key   string        `json:"key"`
}

// stateFile is where the state is kept. Nil keeps nothing.
type stateFile struct {
	path string
	lock *flock.Flock
}

func openStateFile(dir string) (*stateFile, error) {
	if dir == "" {
		return nil, nil
	}
	// The state's own file is replaced by each write, and a lock on it would go with it.
	f := &stateFile{filepath.Join(dir, "collectors.json"), flock.New(filepath.Join(dir, "collectors.lock"))}
	err := os.MkdirAll(dir, 0o700)
	locked := false
	if err == nil {
		locked, err = f.lock.TryLock()
	}
	switch {
	case err != nil:
		return nil, fmt.Errorf("cannot use -state-dir: give a folder that this user may write to: %w", err)
	case !locked:
		return nil, fmt.Errorf("%s is locked by another queuescope serve: stop that one, or give another -state-dir", f.path)
	}
	return f, nil
}

func (f *stateFile) close() {
	if f != nil {
		_ = f.lock.Unlock() // the end of the process does it too
	}
}

func (f *stateFile) load(log *slog.Logger) (state, error) {
	empty := state{Version: stateVersion}
	if f == nil {
		return empty, nil
	}
	text, err := os.ReadFile(f.path)
	if errors.Is(err, fs.ErrNotExist) {
		return empty, nil
	}
	if err != nil {
		return empty, fmt.Errorf("cannot read the state: %w", err)
	}
	var format struct{ Version int }
	if json.Unmarshal(text, &format) == nil && format.Version > stateVersion {
		return empty, fmt.Errorf("%s is from a newer version of Queuescope (format %d, and this one reads %d): run that version, or give another -state-dir",
			f.path, format.Version, stateVersion)
	}
	s, damage := parseState(text)
	if damage == nil {
		return s, nil
	}
	aside := f.path + ".damaged-" + time.Now().UTC().Format("20060102T150405.000000000")
	if err := os.Rename(f.path, aside); err != nil {
		return empty, fmt.Errorf("%s is damaged (%w), and cannot be set aside: move it away: %w", f.path, damage, err)
	}
	log.Error("the state file is damaged and was set aside, so there are no collectors: create them again, or stop the service and put back a repaired file",
		"file", aside, "error", damage)
	return empty, nil
}

func parseState(text []byte) (s state, err error) {
	if err := json.Unmarshal(text, &s); err != nil {
		return s, err
	}
	if s.Version != stateVersion {
		return s, errors.New("it has no format version")
	}
	for i, c := range s.Collectors {
		if c == nil || c.Host == "" || c.Owner.Subject == "" {
			return s, fmt.Errorf("collector %d is incomplete", i+1)
		}
		if c.HistoryDays <= 0 || c.HistoryDays > maxHistoryDays || c.IntervalSeconds <= 0 || c.IntervalSeconds > maxIntervalSeconds {
			return s, fmt.Errorf("the sacct_history or scrape_interval of collector %d is out of range", i+1)
		}
		for i := range c.Jobs {
			if c.Jobs[i].ref, err = hpc.ParseJobRef(c.Jobs[i].ID); err != nil {
				return s, err
			}
		}
	}
	return s, nil
}

// save returns once the state is on disk. At any moment the file is the old state or the new one, whole.
func (f *stateFile) save(s state) error {
	if f == nil {
		return nil
	}
	next, err := os.OpenFile(f.path+".next", os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	if err := errors.Join(json.NewEncoder(next).Encode(s), next.Sync(), next.Close()); err != nil {
		return err
	}
	// Windows cannot sync a folder.
	if err := os.Rename(next.Name(), f.path); err != nil || runtime.GOOS == "windows" {
		return err
	}
	dir, err := os.Open(filepath.Dir(f.path))
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}
