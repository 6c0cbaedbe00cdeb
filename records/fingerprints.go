package records

// Fingerprints are short digests of what made a record. One of something that
// the trial does not have is empty.
type Fingerprints struct {
	RunFingerprints
	// Graders covers the graders and the needs.
	Graders string `json:"graders,omitempty"`
	Markers string `json:"markers,omitempty"`
	// Rubric covers the rubric and the model that applies it.
	Rubric       string `json:"rubric,omitempty"`
	JudgeCommand string `json:"judgeCommand,omitempty"`
}

// RunFingerprints are those of what was run.
type RunFingerprints struct {
	// Model covers the provider and the temperature too.
	Model    string `json:"model,omitempty"`
	Endpoint string `json:"endpoint,omitempty"`
	Goal     string `json:"goal,omitempty"`
	Tools    string `json:"tools,omitempty"`
	Limits   string `json:"limits,omitempty"`
	// Context covers the system prompt, the knowledge and the other variables.
	Context string `json:"context,omitempty"`
	// Runtime covers the target, the image and the command.
	Runtime string `json:"runtime,omitempty"`
	// Revision covers the state of the agent's code.
	Revision string `json:"revision,omitempty"`
}
