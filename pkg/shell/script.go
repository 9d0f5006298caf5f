package shell

import (
	"fmt"
	"strings"
	"time"

	"queuescope/pkg/hpc"
)

// The script is one compound command, so the shell has read all of it before any
// of it runs, and standard input is free for the watchdog.
//
// The watchdog kills the script's process group when that input closes, or when
// the time is up. SSH's own signal request is not enough: sshd ignores it for
// root, for forced commands and before 7.9, and it cannot cross a dead link.
//
// Login shells only lend their environment. What their profiles print, read,
// trap or define thus cannot touch the command. The account's own shell is asked
// too if it is not bash, and bash is asked anyway, because it has "module".
const prologue = `{
exec 3<&0 </dev/null
{ timeout %d cat; [ $? = 127 ] && cat; kill -s KILL -- -$$; } <&3 >/dev/null 2>&1 &
exec 3<&-
report="exec /bin/sh -c 'echo; echo queuescope-env; export -p; echo queuescope-env-end'"
adopt() { command eval "$(printf '%%s\n' "$1" | sed '1,/^queuescope-env$/d')" 2>/dev/null; }
upto() { sed -n '/^queuescope-env-end$/q;p'; }
first= last=:$PATH login=bash
case ${SHELL##*/} in
bash | sh | '') ;;
*) adopt "$(echo "$report" | "$SHELL" -l 2>/dev/null | upto)"; first=$PATH: ;;
esac
command -v bash >/dev/null || login=sh
said=$($login -lc %s"$report" 2>&1 | upto)
adopt "$said"
`

// keepPath restores folders that a profile dropped: Debian's resets PATH.
const keepPath = "PATH=$first$PATH$last\n"

// With modules, the PATH that they set must come first.
const checkModules = `case $said in
*queuescope-modules-failed*) printf '\n%[1]s begin 0\n\n%[1]s end modules\n%%s\n%[1]s done\n' "${said%%%%queuescope-modules-failed*}"; exit ;;
esac
PATH=$PATH:$first${last#:}
`

// The command's standard error follows its exit status, so that one stream tells all.
const epilogue = `printf '\n%[1]s begin %%s\n' "$(date +%%s)"
exec 4>&1
said=$(%[2]s 2>&1 >&4 4>&-)
printf '\n%[1]s end %%s\n%%s\n%[1]s done\n' $? "$said"
exit
}
`

// script returns the text for /bin/sh that runs command between markers.
func (r *Runner) script(command hpc.Command, marker string, limit time.Duration) string {
	var b strings.Builder
	seconds := int(limit.Seconds()) + 2
	if len(r.Modules) == 0 {
		fmt.Fprintf(&b, prologue, seconds, "''")
		b.WriteString(keepPath)
	} else {
		load := "echo; echo " + modulesHeading + "; module load " + quote(r.Modules...) + " || echo queuescope-modules-failed; "
		fmt.Fprintf(&b, prologue, seconds, quote(load))
		fmt.Fprintf(&b, checkModules, marker)
	}
	if len(r.Path) > 0 {
		fmt.Fprintf(&b, "PATH=%s:$PATH\n", quote(strings.Join(r.Path, ":")))
	}
	if len(command.Unset) > 0 {
		b.WriteString("unset queuescope $(env | LC_ALL=C sed -n")
		for _, prefix := range command.Unset {
			b.WriteString(" -e " + quote(`s/^\(`+prefix+`[A-Za-z0-9_]*\)=.*/\1/p`))
		}
		b.WriteString(")\n")
	}
	fmt.Fprintf(&b, "export PATH LC_ALL=C %s\n", quote(command.Env...))
	fmt.Fprintf(&b, epilogue, marker, quote(command.Args...))
	return b.String()
}

// modulesHeading separates what a profile prints from what "module load" does.
const modulesHeading = "queuescope-modules"

// quote makes each word a literal for /bin/sh.
func quote(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
	}
	return strings.Join(quoted, " ")
}
