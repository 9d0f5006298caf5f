package hpc

import (
	"errors"
	"fmt"
)

// Step is a stage on the way from a cluster's settings to an answer.
type Step string

// The steps.
const (
	StepSettings   Step = "settings"
	StepName       Step = "name"
	StepConnection Step = "connection"
	StepHostKey    Step = "host key"
	StepLogin      Step = "login"
	StepScheduler  Step = "scheduler"

	// These come last, on a cluster that has such a store.
	StepElasticsearch Step = "Elasticsearch"
	StepInflux        Step = "InfluxDB"
)

// Steps returns the steps in the order in which they are taken.
func Steps() []Step {
	return []Step{StepSettings, StepName, StepConnection, StepHostKey, StepLogin, StepScheduler}
}

type stepError struct {
	error
	step Step
}

func (e stepError) Unwrap() error { return e.error }

// Errorf is fmt.Errorf for a failure at this step.
func (s Step) Errorf(format string, args ...any) error {
	return stepError{fmt.Errorf(format, args...), s}
}

// FailedStep returns the step at which err arose. An error that names none comes
// from the scheduler.
func FailedStep(err error) Step {
	if e, ok := errors.AsType[stepError](err); ok {
		return e.step
	}
	return StepScheduler
}

// Recover turns a panic into an error when it is deferred. Outside a request's own
// goroutine, one would end the whole program.
func Recover(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("a bug in Queuescope, please report it: %v", cause)
	}
}
