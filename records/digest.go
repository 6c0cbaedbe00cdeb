package records

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"strconv"
)

// Digest tells a set of records from those of any other execution or grading, in
// whatever order they come. It takes in nothing that an agent wrote.
type Digest uint64

// Add takes in one more record.
func (d *Digest) Add(r *Record) {
	f := &r.Fingerprints
	text := make([]byte, 0, 512)
	for _, part := range [...]string{r.Suite, r.CaseID, r.Variant, r.Run.Name, f.Graders, f.Markers, f.Rubric, f.JudgeCommand} {
		text = append(binary.AppendVarint(text, int64(len(part))), part...)
	}
	for _, number := range [...]int64{int64(r.Identity().Repeat), r.StartedAt.UnixNano(), int64(r.Verdict())} {
		text = binary.AppendVarint(text, number)
	}
	sum := sha256.Sum256(text)
	*d += Digest(binary.BigEndian.Uint64(sum[:]))
}

// MarshalText gives hexadecimal digits, which no reader of JSON rounds.
func (d Digest) MarshalText() ([]byte, error) { return fmt.Appendf(nil, "%016x", uint64(d)), nil }

// UnmarshalText reads what MarshalText gives.
func (d *Digest) UnmarshalText(text []byte) error {
	value, err := strconv.ParseUint(string(text), 16, 64)
	*d = Digest(value)
	return err
}
