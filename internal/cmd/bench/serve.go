//go:build linux

package main

import (
	"crypto/sha256"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"strconv"
	"strings"
	"time"
)

// startAgent returns how long the server took to answer its first request.
func startAgent(protocol, health string) (url string, pid int, took time.Duration, stop func()) {
	probe := must(net.Listen("tcp", "127.0.0.1:0"))
	check(probe.Close())
	url = "http://" + probe.Addr().String()
	cmd := command("kontext-agent", "serve", "--config", "agent.yaml", "--protocol", protocol)
	cmd.Env = append(cmd.Env, fmt.Sprint("AGENTKIT_PORT=", probe.Addr().(*net.TCPAddr).Port))
	began := time.Now()
	for check(cmd.Start()); time.Since(began) < time.Minute; time.Sleep(time.Millisecond) {
		if response, err := http.Get(url + health); err == nil {
			check(response.Body.Close())
			return url, cmd.Process.Pid, time.Since(began), func() { _, _ = cmd.Process.Kill(), cmd.Wait() }
		}
	}
	log.Fatal("the agent did not start")
	return "", 0, 0, nil
}

func residentMebibytes(pid int) float64 {
	pages := strings.Fields(string(must(os.ReadFile(fmt.Sprintf("/proc/%d/statm", pid)))))[1]
	return must(strconv.ParseFloat(pages, 64)) * float64(os.Getpagesize()) / (1 << 20)
}

func serve() {
	const requests = 20_000
	model, stopModel := startMock(0)
	defer stopModel()
	config := `{abiVersion: v0, metadata: {name: a}, model: {provider: openai-compatible, baseURL: "` + model + `", name: mock}, instructions: "", expose: {openai: true, port: 8080}}`
	write("agent.yaml", config)
	url, pid, healthy, stop := startAgent("openai", "/healthz")
	time.Sleep(time.Second)
	idle := residentMebibytes(pid)
	direct, served := median(3, func() cost { return bare(model, requests) }), median(3, func() cost { return bare(url+"/v1", requests) })
	stop()
	heading("Healthy after", "Idle", "Requests a second", "The mock's own", "Share")
	row(healthy.Round(time.Millisecond), fmt.Sprintf("%.0f MiB", idle), int(requests/served.wall.Seconds()), int(requests/direct.wall.Seconds()),
		fmt.Sprintf("%.2f", direct.wall.Seconds()/served.wall.Seconds()))

	fmt.Println()
	heading("Target", "Cases", "Took")
	const goal = `goal: "Say ${token}"`
	for _, target := range [][2]string{{"openai", "/healthz"}, {"foundry", "/readiness"}, {"orka", "/v1/health"}} {
		url, _, _, stop := startAgent(target[0], target[1])
		row(target[0], 10_000, run(datasetSuite(10_000, goal, textGraders, ""), "--target", target[0], "--url", url, "--token-env", "AGENTKIT_AUTH_TOKEN"))
		stop()
	}
	row("acp", 500, run(datasetSuite(500, goal, textGraders, fmt.Sprintf(`  target: {type: acp, command: [./kontext-agent, serve, --config, agent.yaml, --protocol, acp], env: {
    AGENTKIT_ACP_MODEL: mock, AGENTKIT_ACP_PROVIDER_TOKEN: t, AGENTKIT_ACP_PROVIDER_BASE_URL: %q, AGENTKIT_ACP_AGENT_CONFIGURATION_DIGEST: "sha256:%x"}}`,
		model, sha256.Sum256([]byte(config))))))
}
