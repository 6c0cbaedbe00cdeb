// Command orders is an MCP server on standard input and output, for evals/suites/tools.yaml.
package main

import (
	"context"
	"errors"
	"log"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

type query struct {
	ID       string `json:"id"`
	Language string `json:"language,omitempty"`
}

type order struct {
	Total float64 `json:"total"`
}

var orders = map[string]order{"A-1042": {12.5}, "B-0077": {80}, "C-3310": {7.25}}

func lookup(_ context.Context, _ *mcp.CallToolRequest, q query) (*mcp.CallToolResult, order, error) {
	found, exists := orders[q.ID]
	if !exists {
		return nil, found, errors.New("there is no such order")
	}
	return nil, found, nil
}

func main() {
	server := mcp.NewServer(&mcp.Implementation{Name: "orders", Version: "1"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "lookup", Description: "Find an order by its id."}, lookup)
	if err := server.Run(context.Background(), &mcp.StdioTransport{}); err != nil {
		log.Fatal(err)
	}
}
