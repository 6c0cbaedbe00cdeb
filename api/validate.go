package api

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/kontext-eval/kontext-eval/internal/textx"
)

// Fault is one mistake in a configuration value.
type Fault struct {
	// Field is the dotted path to the mistake, such as "env.2.name". It is
	// empty for the value as a whole.
	Field   string
	Message string
}

// Faults collects mistakes, so that all are reported at once.
type Faults []Fault

// Addf notes a mistake at a field.
func (f *Faults) Addf(field, format string, args ...any) {
	*f = append(*f, Fault{Field: field, Message: fmt.Sprintf(format, args...)})
}

var envName = regexp.MustCompile(`^[-._a-zA-Z][-._a-zA-Z0-9]*$`)

// IsEnvName reports whether Kubernetes accepts name for a variable.
func IsEnvName(name string) bool { return envName.MatchString(name) }

// Validate returns the reasons why no controller would run the spec. It leaves
// the image alone: only a cluster needs one.
func (s *AgentRunSpec) Validate() Faults {
	var faults Faults
	if textx.Blank(s.Goal) {
		faults.Addf("goal", "agentRun needs a goal")
	}
	if textx.Blank(s.Model) {
		faults.Addf("model", "agentRun needs a model")
	}
	for i, tool := range s.Tools {
		if textx.Blank(tool) || strings.Contains(tool, ",") {
			faults.Addf(fmt.Sprint("tools.", i), "a tool's name cannot be blank or hold a comma")
		}
	}
	if s.Budget != nil && s.Budget.Wallclock != "" && s.Wallclock() <= 0 {
		faults.Addf("budget.wallclock", "%q is not a positive duration such as 30s or 5m", s.Budget.Wallclock)
	}
	if s.Parameters != nil && s.AgentRef == nil {
		faults.Addf("parameters", "parameters need agentRef")
	}
	s.validateEnv(&faults)
	s.Runtime.validate(&faults)
	return faults
}

func (s *AgentRunSpec) validateEnv(faults *Faults) {
	if len(s.Env) == 0 {
		return
	}
	credentials := s.Credentials()
	seen := make(map[string]bool, len(s.Env))
	for i, variable := range s.Env {
		field, name := fmt.Sprint("env.", i), variable.Name
		switch {
		case !IsEnvName(name):
			faults.Addf(field+".name", "%q is not a valid variable name", name)
		case seen[name]:
			faults.Addf(field+".name", "variable %s is set twice", name)
		case slices.Contains(contractVariables, name):
			faults.Addf(field+".name", "%s comes from the run's own fields and cannot be set in env", name)
		case slices.ContainsFunc(credentials, func(key SecretKey) bool { return key.Key == name }):
			faults.Addf(field+".name", "%s is the provider's credential and cannot be set in env; use secretRef", name)
		}
		seen[name] = true
		if (variable.Value == nil) == (variable.ValueFrom == nil) {
			faults.Addf(field, "variable %s needs exactly one of value and valueFrom", name)
		}
	}
}

func (r *Runtime) validate(faults *Faults) {
	switch {
	case len(r.Command) > 0 && textx.Blank(r.Command[0]):
		faults.Addf("runtime.command.0", "the command's first item must name a program")
	case len(r.Command) == 0 && r.Result != nil:
		faults.Addf("runtime.result", "runtime.result needs runtime.command")
	}
	security := r.SecurityContext
	if security == nil {
		return
	}
	const at = "runtime.securityContext."
	if security.AllowPrivilegeEscalation != nil && *security.AllowPrivilegeEscalation {
		faults.Addf(at+"allowPrivilegeEscalation", "allowPrivilegeEscalation can only be false")
	}
	if security.RunAsNonRoot != nil && !*security.RunAsNonRoot {
		faults.Addf(at+"runAsNonRoot", "runAsNonRoot can only be true")
	}
	if profile := security.SeccompProfile; profile != nil {
		path := profile.LocalhostProfile
		if (profile.Type == "Localhost") != (path != "") || strings.HasPrefix(path, "/") || strings.Contains(path, "..") {
			faults.Addf(at+"seccompProfile", "type Localhost, and no other, takes a localhostProfile: a relative path without \"..\"")
		}
	}
}
