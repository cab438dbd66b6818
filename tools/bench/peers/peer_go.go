// The workloads of docs/performance.md on goroutines and channels.
// go build peer_go.go && GOMAXPROCS=WORKERS ./peer_go WORKLOAD SIZE
package main

import (
	"fmt"
	"net"
	"os"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"time"
)

func gather(from chan int, n int) (sum int) {
	for i := 0; i < n; i++ {
		sum += <-from
	}
	return sum
}

func pingpong(n int) (value int) {
	ping, pong := make(chan int, 1), make(chan int, 1)
	go func() {
		for v := range ping {
			pong <- v + 1
		}
	}()
	for i := 0; i < n; i++ {
		ping <- value
		value = <-pong
	}
	return value
}

func counter(requests chan chan int) {
	count := 0
	for to := range requests {
		count++
		to <- count
	}
}

func ask(requests chan chan int, reply chan int, timeout *time.Timer) int {
	timeout.Reset(5 * time.Second)
	requests <- reply
	select {
	case value := <-reply:
		return value
	case <-timeout.C:
		panic("timeout")
	}
}

func call(n int) (value int) {
	requests, reply := make(chan chan int, 1), make(chan int, 1)
	go counter(requests)
	timeout := time.NewTimer(5 * time.Second)
	for i := 0; i < n; i++ {
		value = ask(requests, reply, timeout)
	}
	return value
}

func ring(n int) int {
	type token struct{ left, hops int }
	done, links := make(chan int), make([]chan token, 1000)
	for i := range links {
		links[i] = make(chan token, 1)
	}
	for i := range links {
		i := i
		go func() {
			for t := range links[i] {
				if t.left == 0 {
					done <- t.hops
					return
				}
				links[(i+1)%1000] <- token{t.left - 1, t.hops + 1}
			}
		}()
	}
	links[0] <- token{n, 0}
	return <-done
}

func fanin(n int) int {
	sink := make(chan int, 1024)
	for i := 0; i < 100; i++ {
		go func() {
			for k := 0; k < n/100; k++ {
				sink <- 1
			}
		}()
	}
	return gather(sink, n)
}

func big(n int) int {
	const pong = -1
	done, boxes := make(chan int, 120), make([]chan int, 120)
	for i := range boxes {
		boxes[i] = make(chan int, 128)
	}
	for id := range boxes {
		id := id
		go func() {
			seed, pongs := id, 0
			pingOne := func() {
				seed = (seed + 1) * 48271 % 2147483647
				boxes[seed%120] <- id
			}
			pingOne()
			for from := range boxes[id] {
				if from != pong {
					boxes[from] <- pong
				} else if pongs++; pongs == n/120 {
					done <- pongs
				} else {
					pingOne()
				}
			}
		}()
	}
	return gather(done, 120)
}

func branch(parent chan int, number, size int) {
	if size == 1 {
		parent <- number
		return
	}
	self := make(chan int, 10)
	for i := 0; i < 10; i++ {
		go branch(self, number+i*size/10, size/10)
	}
	parent <- gather(self, 10)
}

func skynet(n int) int {
	done := make(chan int, 1)
	go branch(done, 0, n)
	return <-done
}

func timers(n int) int {
	done := make(chan int, n)
	for i := 0; i < n; i++ {
		time.AfterFunc(time.Duration(i%100)*time.Millisecond, func() { done <- 1 })
	}
	return gather(done, n)
}

func idle(n int) (sum int) {
	done, stop := make(chan int, 1000), make(chan int)
	for batch := 0; batch < n/1000; batch++ {
		for i := 0; i < 1000; i++ {
			go func() { done <- 1; <-stop }()
		}
		sum += gather(done, 1000)
	}
	return sum
}

var latencies []time.Duration

// A goroutine that is locked to its thread, and sleeps in the kernel, stands for an ordinary thread.
func wake(n int) (value int) {
	requests, reply := make(chan chan int, 1), make(chan int, 1)
	go counter(requests)
	runtime.LockOSThread()
	timeout := time.NewTimer(5 * time.Second)
	for i := 0; i < n; i++ {
		for left := (syscall.Timespec{Nsec: 500_000}); syscall.Nanosleep(&left, &left) != nil; {
		}
		start := time.Now()
		value = ask(requests, reply, timeout)
		latencies = append(latencies, time.Since(start))
	}
	return value
}

func besideLoad(work time.Duration) func(int) int {
	player := func(own, other chan int) {
		for range own {
			if work > 0 {
				for start := time.Now(); time.Since(start) < work; {
				}
			}
			other <- 0
		}
	}
	return func(n int) int {
		for pair := 0; pair < 8; pair++ {
			one, two := make(chan int, 1), make(chan int, 1)
			go player(one, two)
			go player(two, one)
			one <- 0
		}
		return wake(n)
	}
}

func echo(connection net.Conn) {
	defer connection.Close()
	data := make([]byte, 1024)
	for {
		size, err := connection.Read(data)
		if err != nil {
			return
		}
		connection.Write(data[:size])
	}
}

func serveEcho() {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		panic(err)
	}
	fmt.Println(listener.Addr().(*net.TCPAddr).Port)
	for {
		connection, err := listener.Accept()
		if err != nil {
			panic(err)
		}
		go echo(connection)
	}
}

func main() {
	if strings.HasPrefix(os.Args[1], "echo") {
		serveEcho()
	}
	workloads := map[string]func(int) int{
		"pingpong": pingpong, "call": call, "ring": ring, "fanin": fanin,
		"big": big, "skynet": skynet, "timers": timers, "idle": idle,
		"wake": wake, "beside_load:0": besideLoad(0), "beside_load:50": besideLoad(50 * time.Microsecond),
	}
	run, known := workloads[os.Args[1]]
	if !known {
		os.Exit(3)
	}
	size, _ := strconv.Atoi(os.Args[2])
	start := time.Now()
	check := run(size)
	fmt.Printf("%s %.3f %d\n", os.Args[1], time.Since(start).Seconds()*1000, check)
	for _, latency := range latencies {
		fmt.Println(latency.Nanoseconds())
	}
}
