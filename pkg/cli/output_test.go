package cli

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestFormulasStayText(t *testing.T) {
	for _, text := range []string{"=1+1", "+1", "-1", "@SUM(A1)", "\t=1", "\r=1", "  =1", "\n=1", "＝1"} {
		assert.Equal(t, "'"+text, inert(text))
	}
	for _, text := range []string{"", "a=b", "123+0", "n[1-2]"} {
		assert.Equal(t, text, inert(text))
	}
}

func TestNamesCannotSteerATerminal(t *testing.T) {
	assert.Equal(t, `a\n\x1b[2J\u009b\u202e模`, printable("a\n\x1b[2J\u009b\u202e模"))
}

func TestReadableNumbers(t *testing.T) {
	assert.Equal(t, []string{"1-01:01:01", "00:00:00", "1.5ms", "1.5GiB", "0B", "12.5%", "0.333"}, []string{
		readableNumber(90061, "s"), readableNumber(0, "s"), readableNumber(0.0015, "s"), readableNumber(1.5*(1<<30), "bytes"),
		readableNumber(0, "bytes"), readableNumber(0.125, "percentunit"), readableNumber(1.0/3, "none"),
	})
}

func TestProvisioningErrorsShowNoSecret(t *testing.T) {
	_, err := parseProvisioning([]byte("datasources:\n  - secureJsonData: hunter2\n"), "")
	assert.ErrorContains(t, err, "line 2")
	assert.NotContains(t, err.Error(), "hunter2")
}
