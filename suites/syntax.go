package suites

import (
	"github.com/kontext-eval/kontext-eval/api"
	"github.com/kontext-eval/kontext-eval/internal/strictyaml"
)

// document is a suite file.
type document struct {
	APIVersion string   `json:"apiVersion" required:"true" enum:"kontext.dev/eval/v1alpha1"`
	Kind       string   `json:"kind" required:"true" enum:"EvalSuite"`
	Metadata   metadata `json:"metadata" required:"true"`
	Spec       spec     `json:"spec" required:"true"`
}

type metadata struct {
	// Name identifies the suite in records, and names its output files.
	Name string `json:"name" required:"true"`
}

type spec struct {
	// Target says where the cases run. The default is this machine.
	Target *TargetSpec `json:"target"`
	// Fixtures lists files of ConfigMap, Secret, ServiceAccount, Role and RoleBinding manifests.
	Fixtures []string `json:"fixtures" unique:"true"`
	// Defaults apply to every case.
	Defaults defaults `json:"defaults"`
	// Cases lists what to run and how to grade it.
	Cases []strictyaml.Node `json:"cases" required:"true"`
	// Assertions lists checks across the cases' records.
	Assertions []strictyaml.Node `json:"assertions"`
}

// TargetSpec is a suite's spec.target.
type TargetSpec struct {
	// Type selects the target.
	Type string `json:"type" enum:"local,kubernetes"`
	// HostCommands lets the shell tool, and commands written for an image, run on this machine.
	HostCommands bool `json:"hostCommands"`
	// PassEnv names variables of the runner's environment that commands get too.
	PassEnv []string `json:"passEnv" unique:"true"`
	// Workdir is where a command without an image runs. The default is the suite's folder.
	Workdir string `json:"workdir"`
	// LongOutput "log" reads an answer that is too long for a Pod's termination message from its log.
	LongOutput string `json:"longOutput" enum:"log"`
	// StartTimeout is how long a run may wait for a node and its image. The default is 10m.
	StartTimeout api.Duration `json:"startTimeout"`
}

type defaults struct {
	// Namespace is that of the runs. The default is "default".
	Namespace string `json:"namespace"`
	// Timeout is how long the runner waits for a run to end. The default is 5m.
	Timeout api.Duration `json:"timeout"`
	// RuntimeImage is the image of a case that names none.
	RuntimeImage string `json:"runtimeImage"`
}

type caseSpec struct {
	// ID is any text that is unique in the suite.
	ID string `json:"id" required:"true"`
	// Description is copied to the record.
	Description string `json:"description"`
	// Timeout replaces the default one.
	Timeout api.Duration `json:"timeout"`
	// AgentRun says what to run.
	AgentRun strictyaml.Node `json:"agentRun" required:"true"`
	// Graders lists the checks, all of which must pass.
	Graders []strictyaml.Node `json:"graders" required:"true"`
}

type agentRun struct {
	api.AgentRunSpec
	// Settings configure the built-in runtime's model calls.
	Settings settings `json:"settings"`
}

type settings struct {
	// BaseURL is the model server's address, such as http://127.0.0.1:11434/v1.
	BaseURL *string `json:"baseURL"`
	// APIKeyEnv names the variable that holds the server's key.
	APIKeyEnv *string `json:"apiKeyEnv"`
	// System is the system prompt.
	System *string `json:"system"`
	// Temperature is left to the provider unless it is set.
	Temperature *float64 `json:"temperature" min:"0"`
	// MaxOutputTokens limits each turn's reply.
	MaxOutputTokens *int `json:"maxOutputTokens" min:"1"`
}
