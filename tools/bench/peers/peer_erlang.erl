%% The workloads of docs/performance.md on Erlang/OTP.
%% erlc peer_erlang*.erl && erl -noshell +P 4000000 +S WORKERS -run peer_erlang main WORKLOAD SIZE
-module(peer_erlang).
-export([main/1, init/1, handle_call/3, handle_cast/2, start_crasher/1]).
-export([run/2, restart_clock/0, gather/2, ponger/0, rally/3]).

main(["echo" ++ _, _]) ->
    Options = [binary, {ip, loopback}, {active, false}, {nodelay, true}, {backlog, 4096}],
    {ok, Listener} = gen_tcp:listen(0, Options),
    {ok, Port} = inet:port(Listener),
    io:format("~b~n", [Port]),
    spawn(fun() -> accept(Listener) end),
    timer:sleep(infinity);
main([Name, Size]) ->
    logger:set_primary_config(level, none),
    Workload = case string:split(Name, ":") of
        [Kind] -> list_to_atom(Kind);
        [Kind, Shape] -> {list_to_atom(Kind), list_to_integer(Shape)}
    end,
    {module, _} = code:ensure_loaded(peer_erlang_wide),
    restart_clock(),
    Check = run(Workload, list_to_integer(Size)),
    Micros = erlang:monotonic_time(microsecond) - get(started),
    io:format("~s ~.3f ~b~n", [Name, Micros / 1000, Check]),
    halt().

restart_clock() -> put(started, erlang:monotonic_time(microsecond)).

accept(Listener) ->
    {ok, Socket} = gen_tcp:accept(Listener),
    spawn(fun() -> accept(Listener) end),
    ok = inet:setopts(Socket, [{active, true}]),
    echo(Socket).

echo(Socket) ->
    receive
        {tcp, Socket, Data} -> gen_tcp:send(Socket, Data), echo(Socket);
        _ -> ok
    end.

run(pingpong, N) ->
    rally(spawn(fun ponger/0), N, 0);
run(call, N) ->
    {ok, Server} = gen_server:start(?MODULE, counter, []),
    calls(Server, N, 0);
run(ring, N) ->
    run({ring, 1000}, N);
run({ring, Most}, N) ->
    Members = min(Most, N),
    Main = self(),
    First = spawn(fun() -> receive {next, Next} -> hop(Next, Main) end end),
    Last = lists:foldl(fun(_, Next) -> spawn(fun() -> hop(Next, Main) end) end, First, lists:seq(2, Members)),
    First ! {next, Last},
    Most > 1000 andalso begin First ! {token, Members, 0}, gather(1, 0), restart_clock() end,
    First ! {token, N, 0},
    gather(1, 0);
run(fanin, N) ->
    Main = self(),
    Sink = spawn_opt(fun() -> Main ! {done, gather(N, 0)} end, [{message_queue_data, off_heap}]),
    [spawn(fun() -> flood(Sink, N div 100) end) || _ <- lists:seq(1, 100)],
    gather(1, 0);
run(big, N) ->
    Main = self(),
    Start = fun(Id) -> receive {peers, All} -> ping_one(All, Id, N div 120, 0, Main) end end,
    Pids = [spawn(fun() -> Start(Id) end) || Id <- lists:seq(0, 119)],
    [Pid ! {peers, list_to_tuple(Pids)} || Pid <- Pids],
    gather(120, 0);
run(skynet, N) ->
    Main = self(),
    spawn(fun() -> skynet(Main, 0, N) end),
    gather(1, 0);
run(bank, N) ->
    process_flag(message_queue_data, off_heap),
    Accounts = list_to_tuple([spawn_opt(fun account/0, [{message_queue_data, off_heap}]) || _ <- lists:seq(1, 1000)]),
    transfers(Accounts, 1, N),
    gather(N, 0);
run(backlog, N) ->
    [self() ! {noise, I} || I <- lists:seq(1, N)],
    rally(spawn(fun ponger/0), N, 0);
run(timers, N) ->
    process_flag(message_queue_data, off_heap),
    [erlang:send_after(I rem 100, self(), {done, 1}) || I <- lists:seq(1, N)],
    gather(N, 0);
run(restart, N) ->
    lists:sum([supervised_crashes() || _ <- lists:seq(1, N div 100)]);
run(idle, N) ->
    Main = self(),
    Park = fun() -> Main ! {done, 1}, receive stop -> ok end end,
    lists:sum([begin [spawn(Park) || _ <- lists:seq(1, 1000)], gather(1000, 0) end || _ <- lists:seq(1, N div 1000)]);
run({Kind, Shape}, N) ->
    peer_erlang_wide:run(Kind, Shape, N);
run(Kind, N) ->
    peer_erlang_wide:run(Kind, none, N).

gather(0, Sum) -> Sum;
gather(N, Sum) -> receive {done, Value} -> gather(N - 1, Sum + Value) end.

next_random(Seed) -> Seed * 48271 rem 2147483647.

ponger() -> receive {ping, From, Value} -> From ! {pong, Value + 1}, ponger() end.

rally(_, 0, Value) -> Value;
rally(Ponger, N, Value) ->
    Ponger ! {ping, self(), Value},
    receive {pong, Next} -> rally(Ponger, N - 1, Next) end.

calls(_, 0, Value) -> Value;
calls(Server, N, _) -> calls(Server, N - 1, gen_server:call(Server, next, 5000)).

hop(Next, Main) ->
    receive
        {token, 0, Hops} -> Main ! {done, Hops}, hop(Next, Main);
        {token, Left, Hops} -> Next ! {token, Left - 1, Hops + 1}, hop(Next, Main)
    end.

flood(_, 0) -> ok;
flood(Sink, N) -> Sink ! {done, 1}, flood(Sink, N - 1).

ping_one(All, Seed, 0, Pongs, Main) ->
    Main ! {done, Pongs},
    answer(All, Seed, 0, Pongs, Main);
ping_one(All, Seed, Left, Pongs, Main) ->
    Next = next_random(Seed + 1),
    element(Next rem 120 + 1, All) ! {ping, self()},
    answer(All, Next, Left, Pongs, Main).

answer(All, Seed, Left, Pongs, Main) ->
    receive
        {ping, From} -> From ! pong, answer(All, Seed, Left, Pongs, Main);
        pong -> ping_one(All, Seed, Left - 1, Pongs + 1, Main)
    end.

skynet(Parent, Number, 1) -> Parent ! {done, Number};
skynet(Parent, Number, Size) ->
    Self = self(),
    Part = Size div 10,
    [spawn(fun() -> skynet(Self, Number + I * Part, Part) end) || I <- lists:seq(0, 9)],
    Parent ! {done, gather(10, 0)}.

transfers(_, _, 0) -> ok;
transfers(Accounts, Seed, N) ->
    A = next_random(Seed),
    B = next_random(A),
    From = A rem 999,
    To = From + 1 + B rem (999 - From),
    element(From + 1, Accounts) ! {transfer, element(To + 1, Accounts), self()},
    transfers(Accounts, B, N - 1).

account() ->
    receive
        {transfer, To, Teller} ->
            Ref = make_ref(),
            To ! {credit, self(), Ref},
            receive {credited, Ref} -> Teller ! {done, 1} end;
        {credit, From, Ref} ->
            From ! {credited, Ref}
    end,
    account().

supervised_crashes() ->
    {ok, Supervisor} = supervisor:start_link(?MODULE, {supervisor, self()}),
    Count = crashes(100, 0),
    ok = gen_server:stop(Supervisor),
    Count.

crashes(0, Count) -> receive {up, _} -> Count end;
crashes(N, Count) -> receive {up, Child} -> Child ! crash, crashes(N - 1, Count + 1) end.

start_crasher(Main) -> {ok, spawn_link(fun() -> Main ! {up, self()}, receive crash -> exit(boom) end end)}.

init(counter) -> {ok, 0};
init({supervisor, Main}) ->
    {ok, {#{intensity => 1000, period => 1},
          [#{id => crasher, start => {?MODULE, start_crasher, [Main]}}]}}.

handle_call(next, _, Count) -> {reply, Count + 1, Count + 1}.
handle_cast(_, Count) -> {noreply, Count}.
