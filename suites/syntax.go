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
	// Judge is the model that applies the cases' rubrics.
	Judge *JudgeSpec `json:"judge"`
	// Prices gives each model's dollars for a million tokens, for an estimate of cost.
	Prices map[string]Price `json:"prices"`
	// Gate says how many trials must pass. Without one, all must.
	Gate *Gate `json:"gate"`
	// Defaults apply to every case.
	Defaults defaults `json:"defaults"`
	// Variants lists ways to run every case, to be compared. The first is the baseline.
	Variants []variantSpec `json:"variants"`
	// Cases lists what to run and how to grade it.
	Cases []strictyaml.Node `json:"cases" required:"true" holds:"case"`
	// Assertions lists checks across the cases' records.
	Assertions []strictyaml.Node `json:"assertions" holds:"assertion"`
}

// JudgeSpec is a suite's spec.judge.
type JudgeSpec struct {
	// Model is the judge's.
	Model string `json:"model" required:"true"`
	// BaseURL is that of any OpenAI-compatible server. The default is OpenAI's.
	BaseURL string `json:"baseURL"`
	// APIKeyEnv names the variable that holds the key. OpenAI's own endpoint gets OPENAI_API_KEY without it.
	APIKeyEnv string `json:"apiKeyEnv"`
	// Temperature is 0 unless it is set.
	Temperature float64 `json:"temperature" min:"0"`
	// StructuredOutput can be turned off for a server that refuses response_format.
	StructuredOutput *bool `json:"structuredOutput"`
	// MaxInputBytes bounds the goal and the answer together. The default is 262144.
	MaxInputBytes int `json:"maxInputBytes" min:"1"`
	// Timeout bounds one judgement with its retries. The default is 2m.
	Timeout api.Duration `json:"timeout"`
}

// Price is what a million tokens of a model cost.
type Price struct {
	// Input is in dollars.
	Input float64 `json:"input" required:"true" min:"0"`
	// Output is in dollars.
	Output float64 `json:"output" required:"true" min:"0"`
}

// Gate is a suite's spec.gate. Errors count as trials that did not pass.
type Gate struct {
	// MinPassRate is the least share of each variant's trials that must pass.
	MinPassRate *float64 `json:"minPassRate" min:"0" max:"1"`
	// MinCasePassRate is the least share of each case's repeats that must pass, in each variant.
	MinCasePassRate *float64 `json:"minCasePassRate" min:"0" max:"1"`
}

type variantSpec struct {
	// Name is unique in the suite.
	Name string `json:"name" required:"true"`
	// AgentRun is laid over each case's own.
	AgentRun strictyaml.Node `json:"agentRun" holds:"agentRun"`
	// Target replaces the suite's.
	Target *TargetSpec `json:"target"`
}

// TargetSpec is a suite's spec.target.
type TargetSpec struct {
	// Type selects the target.
	Type string `json:"type" enum:"local,kubernetes,openai,foundry,orka,acp"`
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
	// URL is that of an agent behind openai, foundry or orka.
	URL string `json:"url"`
	// TokenEnv names the variable that holds its bearer token.
	TokenEnv string `json:"tokenEnv"`
	// Command starts an acp agent.
	Command []string `json:"command"`
	// Env sets variables of an acp agent.
	Env map[string]string `json:"env"`
	// MCPServers are given to each session of an acp agent.
	MCPServers []SessionServer `json:"mcpServers"`
	// AllowPermissions grants what an acp agent asks permission for.
	AllowPermissions bool `json:"allowPermissions"`
}

// SessionServer is an MCP server over HTTP.
type SessionServer struct {
	// Name tells the server from others.
	Name string `json:"name" required:"true"`
	// URL is that of its streamable HTTP endpoint.
	URL string `json:"url" required:"true"`
	// TokenEnv names the variable that holds its bearer token.
	TokenEnv string `json:"tokenEnv"`
}

type defaults struct {
	// Namespace is that of the runs. The default is "default".
	Namespace string `json:"namespace"`
	// Timeout is how long the runner waits for a run to end. The default is 5m.
	Timeout api.Duration `json:"timeout"`
	// RuntimeImage is the image of a case that names none.
	RuntimeImage string `json:"runtimeImage"`
	// Repeats is how often each case runs in each variant. The default is 1.
	Repeats int `json:"repeats" min:"1" max:"1000000"`
	// AgentRun lies under each case's own. Mappings merge by key, and env by name.
	AgentRun strictyaml.Node `json:"agentRun" holds:"agentRun"`
	// Graders come before each case's own.
	Graders []strictyaml.Node `json:"graders" holds:"grader"`
	// Judge is the rubric of a case that has none.
	Judge *rubric `json:"judge"`
}

type rubric struct {
	// Rubric says what a judge is to ask of the answer, once all graders have passed.
	Rubric strictyaml.Node `json:"rubric" required:"true" holds:"text"`
}

type caseSpec struct {
	// ID is any text that is unique in the suite. Without a placeholder, a dataset's rows get -1, -2 and so on.
	ID string `json:"id" required:"true"`
	// Description is copied to the record.
	Description string `json:"description"`
	// Dataset is a .csv, .tsv, .jsonl or .json file. Each row is a case, with its values in place of ${column}.
	Dataset *string `json:"dataset"`
	// Timeout replaces the default one.
	Timeout api.Duration `json:"timeout"`
	// Repeats replaces the default number.
	Repeats int `json:"repeats" min:"1" max:"1000000"`
	// AgentRun says what to run.
	AgentRun strictyaml.Node `json:"agentRun" holds:"agentRun"`
	// Graders lists the checks, all of which must pass.
	Graders []strictyaml.Node `json:"graders" holds:"grader"`
	// Judge holds the case's rubric.
	Judge *rubric `json:"judge"`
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
	// MCPServers lists servers whose tools the run may name.
	MCPServers []api.MCPServer `json:"mcpServers" fill:"never"`
}
