package records

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"hash/maphash"
	"io/fs"
	"maps"
	"os"
	"slices"
	"sync"
)

// Shelf holds saved records by identity, on disk, so that memory does not follow
// their size. It is safe for concurrent use, and must be closed.
type Shelf struct {
	// MaxRepeat is the highest repeat, confirmations aside.
	MaxRepeat int
	// Shards lists the shards that the records came from.
	Shards map[string]bool
	// Origins has one shard for each value of ShardOf.
	Origins map[string]string
	// HasReruns is set if a record is a confirming rerun.
	HasReruns bool
	// JudgedByCommand is set if a record was.
	JudgedByCommand bool

	suite string
	files []source
	spool *os.File
	size  int64
	seed  maphash.Seed

	mu      sync.Mutex
	extents map[uint64]extent
}

// source is a file, and the shard of its last record.
type source struct{ path, shard string }

type extent struct {
	offset       int64
	length, file int32
}

// Key tells the records of one file apart.
type Key struct {
	Identity
	Confirmation bool
}

// Key returns the record's.
func (r *Record) Key() Key { return Key{r.Identity(), r.Confirmation} }

// Shelve reads files of one suite's records. A trial that occurs twice is an
// error; a torn last line is left out.
func Shelve(suite string, paths ...string) (*Shelf, error) {
	spool, err := os.CreateTemp("", "kontext-eval-records-")
	if err != nil {
		return nil, err
	}
	_ = os.Remove(spool.Name()) // now, where the system allows it, so that even a kill leaves nothing
	s := &Shelf{suite: suite, spool: spool, seed: maphash.MakeSeed(), extents: map[uint64]extent{}, Shards: map[string]bool{}, Origins: map[string]string{}}
	for _, path := range paths {
		if err := s.add(path, false); err != nil {
			s.Close()
			return nil, err
		}
	}
	return s, nil
}

// AddPending adds, for the trials that have no record, those that a resumed run
// had set aside from the file at path. It comes before any other use.
func (s *Shelf) AddPending(path string) error {
	if err := s.add(path+PendingSuffix, true); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func (s *Shelf) add(path string, fillsGaps bool) error {
	s.files = append(s.files, source{path: path})
	out := bufio.NewWriterSize(s.spool, 256<<10)
	err := eachLine(path, func(line []byte) error {
		if err := s.index(line, fillsGaps); err != nil {
			return err
		}
		s.size += int64(len(line))
		_, err := out.Write(line)
		return err
	})
	if err != nil && !errors.Is(err, errTorn) {
		return err
	}
	return out.Flush()
}

func (s *Shelf) index(line []byte, fillsGaps bool) error {
	record, err := Parse(line)
	if err != nil {
		return err
	}
	if record.Suite != s.suite {
		return fmt.Errorf("the record is of suite %q, not %q", record.Suite, s.suite)
	}
	key := maphash.Comparable(s.seed, record.Key())
	switch first, repeated := s.extents[key]; {
	case !repeated:
	case fillsGaps:
		return nil
	case record.Shard != "" && record.Shard == s.files[first.file].shard:
		return fmt.Errorf("shard %s is repeated: trial %v is in %s too", record.Shard, record.Identity(), s.files[first.file].path)
	case record.Shard != "":
		return fmt.Errorf("trial %v is in %s too: shard %s is from a run that was split in another way", record.Identity(), s.files[first.file].path, record.Shard)
	default:
		return fmt.Errorf("trial %v is repeated: it is in %s too", record.Identity(), s.files[first.file].path)
	}
	s.extents[key] = extent{s.size, int32(len(line)), int32(len(s.files) - 1)}
	s.files[len(s.files)-1].shard = record.Shard
	if s.HasReruns = s.HasReruns || record.Confirmation; !record.Confirmation {
		s.MaxRepeat = max(s.MaxRepeat, record.Repeat)
	}
	if s.Origins[record.ShardOf] = record.Shard; record.Shard != "" {
		s.Shards[record.Shard] = true
	}
	s.JudgedByCommand = s.JudgedByCommand || record.Fingerprints.JudgeCommand != ""
	return nil
}

// Len returns the number of records that were not taken.
func (s *Shelf) Len() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.extents)
}

// Look returns a trial's record, or nil if there is none.
func (s *Shelf) Look(identity Identity, confirmation bool) (*Record, error) {
	at, found := s.locate(identity, confirmation)
	if !found {
		return nil, nil
	}
	return s.read(at)
}

// Has reports whether a trial has a record that was not taken.
func (s *Shelf) Has(identity Identity, confirmation bool) bool {
	_, found := s.locate(identity, confirmation)
	return found
}

func (s *Shelf) locate(identity Identity, confirmation bool) (extent, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	at, found := s.extents[maphash.Comparable(s.seed, Key{identity, confirmation})]
	return at, found
}

// Remove forgets a trial's record.
func (s *Shelf) Remove(identity Identity, confirmation bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.extents, maphash.Comparable(s.seed, Key{identity, confirmation}))
}

// Take is Look and Remove.
func (s *Shelf) Take(identity Identity, confirmation bool) (*Record, error) {
	defer s.Remove(identity, confirmation)
	return s.Look(identity, confirmation)
}

func (s *Shelf) read(at extent) (*Record, error) {
	line := make([]byte, at.length)
	if _, err := s.spool.ReadAt(line, at.offset); err != nil {
		return nil, err
	}
	return Parse(line)
}

// Rest yields the records that were not taken, in the order of their files.
func (s *Shelf) Rest(yield func(*Record, error) bool) {
	s.mu.Lock()
	rest := slices.SortedFunc(maps.Values(s.extents), func(a, b extent) int { return cmp.Compare(a.offset, b.offset) })
	s.mu.Unlock()
	for _, at := range rest {
		if !yield(s.read(at)) {
			return
		}
	}
}

// Close frees the disk space.
func (s *Shelf) Close() { _, _ = s.spool.Close(), os.Remove(s.spool.Name()) }
