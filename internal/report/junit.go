package report

import (
	"cmp"
	"encoding/xml"
	"slices"
	"strconv"
	"strings"

	"github.com/kontext-eval/kontext-eval/internal/textx"
	"github.com/kontext-eval/kontext-eval/records"
)

// The elements have what Ant's schema asks for.
type junitSuite struct {
	Name      string `xml:"name,attr"`
	Package   string `xml:"package,attr"`
	ID        int    `xml:"id,attr"`
	Hostname  string `xml:"hostname,attr"`
	Timestamp string `xml:"timestamp,attr"`
	Tests     int    `xml:"tests,attr"`
	Failures  int    `xml:"failures,attr"`
	Errors    int    `xml:"errors,attr"`
	Time      string `xml:"time,attr"`

	Properties struct{}    `xml:"properties"`
	Cases      []junitCase `xml:"testcase"`
	Out        struct{}    `xml:"system-out"`
	Err        struct{}    `xml:"system-err"`

	millis int64
}

type junitCase struct {
	Name    string      `xml:"name,attr"`
	Class   string      `xml:"classname,attr"`
	Time    string      `xml:"time,attr"`
	Failure *junitFault `xml:"failure"`
	Error   *junitFault `xml:"error"`
}

type junitFault struct {
	Message string `xml:"message,attr"`
	Type    string `xml:"type,attr"`
	Text    string `xml:",chardata"`
}

func seconds(millis int64) string { return strconv.FormatFloat(float64(millis)/1000, 'f', 3, 64) }

func (s *junitSuite) add(name string, millis int64, verdict records.Verdict, why func() []string) {
	c := junitCase{Name: textx.Printable(name), Class: s.Name, Time: seconds(millis)}
	if verdict != records.Passed {
		lines := why()
		if fault := (&junitFault{Type: looks[verdict].Word, Message: lines[0], Text: strings.Join(lines, "\n")}); verdict == records.Failed {
			c.Failure, s.Failures = fault, s.Failures+1
		} else {
			c.Error, s.Errors = fault, s.Errors+1
		}
	}
	s.Cases, s.Tests, s.millis = append(s.Cases, c), s.Tests+1, s.millis+millis
}

// JUnit has a test suite for each variant, and one each for the gates, the assertions and the run.
func (r *Report) JUnit() []byte {
	var all []*junitSuite
	byKey := map[[2]string]*junitSuite{}
	suiteOf := func(variant, kind string) *junitSuite {
		key := [2]string{variant, kind}
		if byKey[key] == nil {
			name := textx.Printable(cmp.Or(r.Summary.Suite, "eval"))
			byKey[key] = &junitSuite{
				Name: strings.TrimSuffix(name+"."+textx.Printable(variant)+kind, "."), Package: name, ID: len(all),
				Hostname: "localhost", Timestamp: r.Summary.StartedAt.UTC().Format("2006-01-02T15:04:05"),
			}
			all = append(all, byKey[key])
		}
		return byKey[key]
	}
	for _, t := range r.trials {
		if !t.confirmation {
			suiteOf(t.Variant, "").add(t.String(), t.millis, t.verdict, t.why)
		}
	}
	for _, c := range r.checks() {
		suiteOf("", c.Kind).add(c.Name, 0, c.Verdict, func() []string { return []string{c.Message} })
	}
	for _, suite := range all {
		suite.Time = seconds(suite.millis)
	}
	encoded, _ := xml.MarshalIndent(struct { // which has no type that could fail
		XMLName xml.Name      `xml:"testsuites"`
		Suites  []*junitSuite `xml:"testsuite"`
	}{Suites: all}, "", "  ")
	return slices.Concat([]byte(xml.Header), encoded, []byte("\n"))
}
