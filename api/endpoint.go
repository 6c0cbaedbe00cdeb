package api

import (
	"cmp"
	"errors"
	"net/url"
	"strings"
	"unicode"
)

// ParseEndpoint reads the URL of a model API. Its error completes a sentence
// that starts with the address's name, and never quotes the address.
func ParseEndpoint(address string) (*url.URL, error) {
	endpoint, err := url.Parse(address)
	switch {
	case err != nil || endpoint.Hostname() == "" || endpoint.Scheme != "http" && endpoint.Scheme != "https":
		return nil, errors.New("must be an http:// or https:// URL")
	case endpoint.User != nil:
		return nil, errors.New("must not hold a user name or password")
	case strings.Contains(address, "#") || strings.ContainsFunc(address, unicode.IsSpace):
		return nil, errors.New("must not hold a fragment or white space")
	}
	endpoint.Path = cmp.Or(endpoint.Path, "/") // which JoinPath needs
	return endpoint, nil
}
