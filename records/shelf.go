package records

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"hash/maphash"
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

	spool *os.File
	size  int64
	seed  maphash.Seed

	mu      sync.Mutex
	extents map[uint64]extent
}

type extent struct {
	offset       int64
	length, file int32
}

type shelfKey struct {
	Identity
	confirmation bool
}

// Shelve reads files of one suite's records. A trial that occurs twice is an
// error; a torn last line is left out.
func Shelve(suite string, paths ...string) (*Shelf, error) {
	spool, err := os.CreateTemp("", "kontext-eval-records-")
	if err != nil {
		return nil, err
	}
	_ = os.Remove(spool.Name()) // now, where the system allows it, so that even a kill leaves nothing
	s := &Shelf{spool: spool, seed: maphash.MakeSeed(), extents: map[uint64]extent{}, Shards: map[string]bool{}}
	out := bufio.NewWriterSize(spool, 256<<10)
	for i, path := range paths {
		err = eachLine(path, func(line []byte) error {
			if err := s.index(line, suite, paths, i); err != nil {
				return err
			}
			_, err := out.Write(line)
			return err
		})
		if err != nil && !errors.Is(err, errTorn) {
			s.Close()
			return nil, err
		}
	}
	if err := out.Flush(); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func (s *Shelf) index(line []byte, suite string, paths []string, file int) error {
	record, err := Parse(line)
	if err != nil {
		return err
	}
	if record.Suite != suite {
		return fmt.Errorf("the record is of suite %q, not %q", record.Suite, suite)
	}
	key := maphash.Comparable(s.seed, shelfKey{record.Identity(), record.Confirmation})
	if first, repeated := s.extents[key]; repeated && record.Shard != "" {
		return fmt.Errorf("shard %s is repeated: trial %v is in %s too", record.Shard, record.Identity(), paths[first.file])
	} else if repeated {
		return fmt.Errorf("trial %v is repeated: it is in %s too", record.Identity(), paths[first.file])
	}
	s.extents[key] = extent{s.size, int32(len(line)), int32(file)}
	s.size += int64(len(line))
	if !record.Confirmation {
		s.MaxRepeat = max(s.MaxRepeat, record.Repeat)
	}
	if record.Shard != "" {
		s.Shards[record.Shard] = true
	}
	return nil
}

// Look returns a trial's record, or nil if there is none.
func (s *Shelf) Look(identity Identity, confirmation bool) (*Record, error) {
	s.mu.Lock()
	at, found := s.extents[maphash.Comparable(s.seed, shelfKey{identity, confirmation})]
	s.mu.Unlock()
	if !found {
		return nil, nil
	}
	return s.read(at)
}

// Remove forgets a trial's record.
func (s *Shelf) Remove(identity Identity, confirmation bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.extents, maphash.Comparable(s.seed, shelfKey{identity, confirmation}))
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
