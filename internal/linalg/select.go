package linalg

// SelectLargest moves the k largest values to the front by Hoare's selection, and returns the least of them.
func SelectLargest(values []float64, k int) float64 {
	for low, high := 0, len(values)-1; low < high; {
		pivot, i, j := values[k-1], low, high
		for i <= j {
			for values[i] > pivot {
				i++
			}
			for values[j] < pivot {
				j--
			}
			if i <= j {
				values[i], values[j], i, j = values[j], values[i], i+1, j-1
			}
		}
		if j < k-1 {
			low = i
		}
		if k-1 < i {
			high = j
		}
	}
	return values[k-1]
}
