// Package stats has the statistics of pass rates and of their differences.
package stats

import (
	"cmp"
	"math"
)

// Percentile returns the nearest-rank percentile of sorted values: the least one
// that at least this share of them do not exceed.
func Percentile[N cmp.Ordered](sorted []N, percent float64) N {
	rank := int(math.Ceil(percent * float64(len(sorted)) / 100))
	return sorted[max(rank, 1)-1]
}
