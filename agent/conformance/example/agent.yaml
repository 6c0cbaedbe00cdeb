abiVersion: v0
metadata: {name: calculator}
model: {provider: openai-compatible, baseURL: "http://127.0.0.1:9000/v1", name: tiny, apiKeyEnv: MODEL_KEY}
instructions: Answer with a number.
expose: {openai: true, port: 8080}
