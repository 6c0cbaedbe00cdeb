// Package abi reads agent.yaml, the file that describes a served agent.
package abi

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/kontext-eval/kontext-eval/internal/strictyaml"
)

// DefaultPath is where an image has the file.
const DefaultPath = Root + "/agent.yaml"

// Root is the folder of an image's agent. Outside an image it stands for the file's own folder.
const Root = "/agent"

// Config is an agent.yaml.
type Config struct {
	ABIVersion string `json:"abiVersion" required:"true" enum:"v0"`
	Metadata   struct {
		Name string `json:"name" required:"true"`
	} `json:"metadata" required:"true"`
	Model        Model      `json:"model" required:"true"`
	Instructions *string    `json:"instructions"`
	Env          []Variable `json:"env" null:"false"`
	Tools        []Tool     `json:"tools" null:"false"`
	Context      struct {
		Providers []Provider `json:"providers" null:"false"`
	} `json:"context"`
	Expose struct {
		OpenAI bool `json:"openai" required:"true"`
		Port   int  `json:"port" required:"true" min:"1" max:"65535"`
	} `json:"expose" required:"true"`

	// These are known only so that they can be refused by name.
	BrokeredTools []strictyaml.Node `json:"brokeredTools" null:"false"`
	Observability struct {
		OTel struct {
			EndpointEnv string `json:"endpointEnv"`
		} `json:"otel"`
		Logs struct {
			LevelEnv string `json:"levelEnv"`
		} `json:"logs"`
	} `json:"observability"`

	// Digest is "sha256:" and the hex digest of the file's bytes.
	Digest string `json:"-"`
	// Folder holds the file.
	Folder string `json:"-"`
}

// Model is an OpenAI-compatible endpoint.
type Model struct {
	Provider  string `json:"provider" required:"true" enum:"openai-compatible"`
	BaseURL   string `json:"baseURL" required:"true"`
	Name      string `json:"name" required:"true"`
	APIKeyEnv Name   `json:"apiKeyEnv"`
	Auth      *Auth  `json:"auth"`
}

// The types of Auth.
const (
	AuthBearer   = "bearer"
	AuthWorkload = "workload-identity-token"
)

// Auth says where a bearer token comes from.
type Auth struct {
	Type     string `json:"type" required:"true" enum:"bearer,workload-identity-token"`
	TokenEnv Name   `json:"tokenEnv"`
	Audience string `json:"audience"`
}

// Variable is one that the agent declares.
type Variable struct {
	Name     Name `json:"name" required:"true"`
	Required bool `json:"required"`
}

// Tool is an MCP server: a Command, or one at the URL in URLEnv.
type Tool struct {
	Name      string   `json:"name" required:"true"`
	Type      string   `json:"type" enum:"mcp"`
	Transport string   `json:"transport" enum:"stdio,streamable-http"`
	Approval  string   `json:"approval" enum:"never"`
	Command   []string `json:"command" null:"false"`
	Env       []Name   `json:"env" null:"false"`
	URLEnv    Name     `json:"urlEnv"`
	Headers   []Header `json:"headers" null:"false"`
	Auth      *Auth    `json:"auth"`
}

// Header has one of Value and ValueEnv.
type Header struct {
	Name     string `json:"name" required:"true"`
	Value    string `json:"value"`
	ValueEnv Name   `json:"valueEnv"`
}

// Provider adds context. Only skills from the file system are supported.
type Provider struct {
	Type   string `json:"type" required:"true" enum:"skills,search,memory"`
	Name   string `json:"name"`
	Source string `json:"source" enum:"filesystem,mcp"`
	Path   string `json:"path"`
	Index  string `json:"index"`

	ToolRef      string `json:"toolRef"`
	EndpointEnv  Name   `json:"endpointEnv"`
	IndexEnv     Name   `json:"indexEnv"`
	StoreNameEnv Name   `json:"storeNameEnv"`
	Auth         *Auth  `json:"auth"`
}

// Name is that of an environment variable.
type Name string

var variableName = regexp.MustCompile(`^[A-Z0-9_]+$`)

// UnmarshalText refuses, without quoting it, what may be a secret in place of a name.
func (n *Name) UnmarshalText(text []byte) error {
	if *n = Name(text); !variableName.Match(text) || bytes.HasPrefix(text, []byte("AKIA")) {
		return errors.New("this takes the name of a variable, such as MODEL_KEY, and never its value")
	}
	return nil
}

// Load reads a file, and reports all its mistakes.
func Load(path string) (*Config, error) {
	file, err := strictyaml.Open(path)
	if err != nil {
		return nil, err
	}
	file.HideSource()
	config := &Config{Digest: fmt.Sprintf("sha256:%x", sha256.Sum256(file.Bytes())), Folder: filepath.Dir(path)}
	if len(file.Documents) != 1 {
		if file.Err() == nil {
			file.Errorf("the file must hold one document")
		}
		return nil, file.Err()
	}
	root := file.Documents[0].Called("the agent")
	root.RenameKeys(camelCase)
	root.Decode(config)
	for _, fault := range config.validate() {
		root.Fault(fault.Field, fault.Message)
	}
	return config, file.Err()
}

var snake = regexp.MustCompile(`_[a-z]`)

func camelCase(key string) string {
	if key == "base_url" {
		return "baseURL"
	}
	return snake.ReplaceAllStringFunc(key, func(match string) string { return strings.ToUpper(match[1:]) })
}

// Declares reports whether the file names a variable anywhere.
func (c *Config) Declares(name string) bool {
	names := []Name{c.Model.APIKeyEnv}
	for _, variable := range c.Env {
		names = append(names, variable.Name)
	}
	for _, tool := range c.Tools {
		names = append(append(names, tool.Env...), tool.URLEnv, cmp.Or(tool.Auth, &Auth{}).TokenEnv)
		for _, header := range tool.Headers {
			names = append(names, header.ValueEnv)
		}
	}
	return name != "" && slices.Contains(names, Name(name))
}

// Locate returns where a path below Root is on this machine.
func (c *Config) Locate(inImage string) string {
	return filepath.Join(c.Folder, strings.TrimPrefix(path.Clean(inImage), Root))
}
