package mcptools

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

// delivery is what HTTP showed of one call, which the SDK's errors do not tell.
type delivery struct {
	// taken is set once a remote server may have acted on the call.
	taken      atomic.Bool
	badRequest atomic.Bool
}

type deliveryKey struct{}

func watchDelivery(ctx context.Context) (context.Context, *delivery) {
	d := new(delivery)
	return context.WithValue(ctx, deliveryKey{}, d), d
}

// errRejected has the code that the SDK adds to every failure of HTTP.
var errRejected = &jsonrpc.Error{Code: -32005}

// refusal returns the server's own answer to the call, if err is one.
func (d *delivery) refusal(err error) *jsonrpc.Error {
	refusal, found := errors.AsType[*jsonrpc.Error](err)
	switch {
	case !found || refusal.Code == errRejected.Code:
		return nil
	case !errors.Is(err, errRejected), d.badRequest.Load() && !strings.Contains(strings.ToLower(refusal.Message), "session"):
		return refusal
	}
	return nil
}
