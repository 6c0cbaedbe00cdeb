// Package clustertest tests the built programs on a real cluster. The tests have
// the build tag "cluster", and scripts/e2e.sh runs them.
package clustertest
