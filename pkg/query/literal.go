package query

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"queuescope/pkg/hpc"
)

var (
	durationPart = regexp.MustCompile(`(\d+(?:\.\d+)?)\s*(ms|s|m|h|d|w|y)\s*`)
	sizePattern  = regexp.MustCompile(`(?i)^(\d+(?:\.\d+)?)\s*(?:([KMGTP])i?)?B?$`)

	secondsIn = map[string]float64{"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86400, "w": 7 * 86400, "y": 365 * 86400}
)

// parseLiteral reads a filter's value as a number in the column's unit.
func parseLiteral(c *column, text string) (hpc.Number, error) {
	text = strings.TrimSpace(text)
	n, example := parseFloat(text), "4 or 0.5"
	switch {
	case text == "":
		return hpc.Number{}, nil
	case c.kind == timeKind:
		n, example = hpc.Number{}, "now-2h, 2026-03-01 or 2026-03-01T12:00:00Z"
		if t, ok := ParseTime(text, time.Now().UTC()); ok {
			n = hpc.Num(t.Unix())
		}
	case c.unit == seconds:
		n, example = n.Or(parseDuration(text)), "90, 15m or 2d"
	case c.unit == size:
		n, example = n.Or(parseSize(text)), "4G or 512MiB"
	case strings.HasSuffix(text, "%"):
		n = hpc.Num(parseFloat(strings.TrimSuffix(text, "%")).Float() / 100)
	}
	if !n.Known() {
		return n, fmt.Errorf("cannot compare %s with %.60q: write a value like %s", c.name, text, example)
	}
	return n, nil
}

func parseFloat(text string) hpc.Number {
	n, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if err != nil {
		return hpc.Number{}
	}
	return hpc.Num(n)
}

// parseDuration reads 15m, 1.5h and 1d12h into seconds.
func parseDuration(text string) hpc.Number {
	if text == "" || durationPart.ReplaceAllString(text, "") != "" {
		return hpc.Number{}
	}
	total := 0.0
	for _, part := range durationPart.FindAllStringSubmatch(text, -1) {
		total += parseFloat(part[1]).Float() * secondsIn[part[2]]
	}
	return hpc.Num(total)
}

// parseSize counts in powers of 1,024, as the schedulers do, however the unit is spelled.
func parseSize(text string) hpc.Number {
	m := sizePattern.FindStringSubmatch(text)
	if m == nil {
		return hpc.Number{}
	}
	power := max(strings.Index("BKMGTP", strings.ToUpper(m[2])), 0)
	return hpc.Num(parseFloat(m[1]).Float() * float64(uint64(1)<<(10*power)))
}

// ParseTime reads now, now-2h, now+2h, a date or time (in now's zone unless it
// has an offset), or the seconds or milliseconds since 1970. The result is in now's zone.
func ParseTime(text string, now time.Time) (time.Time, bool) {
	if offset, relative := strings.CutPrefix(text, "now"); relative {
		if offset == "" {
			return now, true
		}
		sign := map[byte]float64{'+': 1, '-': -1}[offset[0]]
		span := parseDuration(offset[1:])
		return time.Unix(now.Unix()+int64(sign*span.Float()), 0).In(now.Location()), sign != 0 && span.Float() < 1e11
	}
	if epoch, err := strconv.ParseInt(text, 10, 64); err == nil {
		if epoch > 1e11 { // as seconds, that would be after the year 5000
			return time.UnixMilli(epoch).In(now.Location()), true
		}
		return time.Unix(epoch, 0).In(now.Location()), true
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", time.DateTime, "2006-01-02T15:04", "2006-01-02 15:04", time.DateOnly} {
		if t, err := time.ParseInLocation(layout, text, now.Location()); err == nil {
			return t.In(now.Location()), true
		}
	}
	return time.Time{}, false
}
