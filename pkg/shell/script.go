package shell

import (
	"fmt"
	"strings"
	"time"

	"queuescope/pkg/hpc"
)

// frame surrounds every script. It is one compound command, so the shell has read
// all of it before any of it runs, and standard input is free for the watchdog.
//
// The watchdog kills the script's process group when that input closes, or when
// the time is up. SSH's own signal request is not enough: sshd ignores it for
// root, for forced commands and before 7.9, and it cannot cross a dead link.
//
// Standard error follows the exit status, so that one stream tells all.
const frame = `{
exec 3<&0 </dev/null 4>&1
{ timeout %[1]d cat; [ $? = 127 ] && cat; kill -s KILL -- -$$; } <&3 >/dev/null 2>&1 4>&- &
exec 3<&-
printf '\n%[2]s begin %%s\n' "$(date +%%s)"
said=$({
%[3]s
} 2>&1 >&4 4>&-)
printf '\n%[2]s end %%s\n%%s\n%[2]s done\n' $? "$said"
exit
}
`

// framed returns the text for /bin/sh that runs body between markers.
func framed(body, marker string, limit time.Duration) string {
	return fmt.Sprintf(frame, int(limit.Seconds())+2, marker, body)
}

// commandScript runs a command in an environment that "export -p" has printed.
func commandScript(command hpc.Command, environment string) string {
	var b strings.Builder
	// With "command", a variable that is read-only does not end the shell.
	fmt.Fprintf(&b, "command eval %s 2>/dev/null\n", quote(environment))
	b.WriteString("unset queuescope")
	for _, m := range exportPattern.FindAllStringSubmatch(environment, -1) {
		for _, prefix := range command.Unset {
			if strings.HasPrefix(m[1], prefix) {
				b.WriteString(" " + m[1])
			}
		}
	}
	fmt.Fprintf(&b, "\nexport LC_ALL=C %s\n", quote(command.Env...))
	if command.Bulky {
		// Otherwise every 4 kB wake sshd and cost a packet.
		fmt.Fprintf(&b, "command -v %s >/dev/null && command -v stdbuf >/dev/null && exec stdbuf -o64K %s\n", quote(command.Args[0]), quote(command.Args...))
	}
	b.WriteString("exec " + quote(command.Args...))
	return b.String()
}

// quote makes each word a literal for /bin/sh.
func quote(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
	}
	return strings.Join(quoted, " ")
}
