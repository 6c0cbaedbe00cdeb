package records

import (
	"errors"
	"os"
	"sync"
	"time"

	"github.com/kontext-eval/kontext-eval/internal/jsonx"
)

const (
	// PreviousSuffix is added to the name of the records that a new run displaces.
	PreviousSuffix = ".prev"

	fileMode     = 0o644
	syncInterval = time.Second
)

// Journal appends records to a JSONL file. A record survives the death of the
// process once Append returns, and a power cut a second later. It is safe for
// concurrent use.
type Journal struct {
	file    *os.File
	closing chan struct{}
	syncer  sync.WaitGroup

	mu   sync.Mutex
	size int64
	err  error
}

// CreateJournal starts an empty journal. Earlier records at path are moved to
// path + PreviousSuffix.
func CreateJournal(path string) (*Journal, error) {
	if earlier, err := os.Stat(path); err == nil && earlier.Size() > 0 {
		if err := os.Rename(path, path+PreviousSuffix); err != nil {
			return nil, err
		}
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, fileMode)
	if err != nil {
		return nil, err
	}
	journal := &Journal{file: file, closing: make(chan struct{})}
	journal.syncer.Go(journal.syncPeriodically)
	return journal, nil
}

// Append writes one record. After an error the file still holds whole lines only.
func (j *Journal) Append(record *Record) error {
	line, err := jsonx.Line(record)
	if err != nil {
		return err
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.err != nil {
		return j.err
	}
	if _, err := j.file.Write(line); err != nil {
		j.err = errors.Join(err, j.file.Truncate(j.size))
		return j.err
	}
	j.size += int64(len(line))
	return nil
}

func (j *Journal) syncPeriodically() {
	ticker := time.NewTicker(syncInterval)
	defer ticker.Stop()
	for {
		select {
		case <-j.closing:
			return
		case <-ticker.C:
			if err := j.file.Sync(); err != nil {
				j.mu.Lock()
				j.err = err
				j.mu.Unlock()
			}
		}
	}
}

// Close makes the records durable. It returns any error that the journal met.
func (j *Journal) Close() error {
	close(j.closing)
	j.syncer.Wait()
	if j.err == nil {
		j.err = j.file.Sync()
	}
	return errors.Join(j.err, j.file.Close())
}
