%% The workloads beyond the core ones, shaped like those in ../workloads. peer_erlang runs them.
-module(peer_erlang_wide).
-export([run/3, init/1, handle_call/3, handle_cast/2]).
-import(peer_erlang, [gather/2, ponger/0, rally/3]).

-define(CLAUSE(Kind), {Kind, Value} -> Main ! {pong, Value + 1}).

%% Savina

run(chameneos, _, N) ->
    Mall = self(),
    times(100, fun(I) -> spawn(fun() -> creature(Mall, I rem 3, 0) end) end),
    times(N, fun(_) -> receive {visit, First, _} -> receive {visit, _, _} = Second -> First ! Second end end end),
    times(100, fun(_) -> receive {visit, From, _} -> From ! stop end end),
    gather(100, 0) div 2;
run(philosophers, _, N) ->
    Table = spawn(fun() -> arbitrator(0) end),
    crowd(20, fun(I) ->
        sum(N div 20, fun() ->
            Table ! {hungry, self(), 1 bsl (I - 1), (1 bsl (I rem 20)) bor (1 bsl ((I + 18) rem 20))},
            Eaten = gather(1, 0),
            Table ! {fed, 1 bsl (I - 1)},
            Eaten
        end)
    end);
run(barber, _, N) ->
    Shop = self(),
    Room = spawn(fun() -> Self = self(), room(Shop, spawn(fun() -> barber(Self) end), queue:new(), 0) end),
    sum(N div 20, fun() -> times(20, fun(_) -> spawn(fun() -> customer(Room) end) end), gather(20, 0) end);
run(bounded_buffer, _, N) ->
    Buffer = spawn(fun() -> buffer(queue:new(), 0) end),
    Put = fun(_) -> Buffer ! {put, self(), 1}, receive pong -> ok end end,
    times(40, fun(_) -> spawn(fun() -> times(N div 40, Put) end) end),
    crowd(40, fun(_) -> sum(N div 40, fun() -> Buffer ! {take, self()}, gather(1, 0) end) end);
run(sieve, _, N) ->
    Main = self(),
    First = spawn(fun() -> filter(Main, 0) end),
    times(N - 1, fun(I) -> First ! I + 1 end),
    First ! stop,
    gather(1, 0);
run(nqueens, _, N) ->
    Main = self(),
    Solvers = list_to_tuple([spawn(fun() -> solver(Main) end) || _ <- lists:seq(1, 20)]),
    sum(N, fun() -> element(1, Solvers) ! {board, [], 0}, deal(Solvers, 1, 0, 0) end);
%% Messages

run(payload, Size, N) ->
    bounce(erlang:make_tuple(Size div 8, 0), N);
run(buffer, _, N) ->
    bounce(binary:copy(<<0>>, 1 bsl 20), N);
run(clauses, Kinds, N) ->
    Main = self(),
    Partner = spawn(fun() -> clauses(Main) end),
    fold(N, 0, fun(I, Value) -> Partner ! {I rem Kinds, Value}, receive {pong, Next} -> Next end end);
run(backlog, Types, N) ->
    times(N, fun(I) -> self() ! {I rem Types, 0} end),
    rally(spawn(fun() -> ponger() end), N, 0);
run(drain, Types, N) ->
    sum(N div 1000, fun() ->
        times(1000, fun(I) -> self() ! {I rem Types, 0} end),
        self() ! {done, 1000},
        sum(gather(1, 0), fun() -> receive _ -> 1 end end)
    end);
run(guards, Most, N) ->
    Length = min(Most, N),
    times(Length, fun(I) -> self() ! {pong, I} end),
    sum(N div Length, fun() -> receive {pong, Length} = Pong -> self() ! Pong, Length end end);
run(server, _, N) ->
    {ok, Server} = gen_server:start(?MODULE, 0, []),
    fold(N, 0, fun(_, Value) -> gen_server:cast(Server, {ping, self(), Value}), receive {pong, Next} -> Next end end);
run(named, _, N) ->
    register(ponger, spawn(fun() -> ponger() end)),
    rally(ponger, N, 0);
run('after', _, N) ->
    Partner = spawn(fun() -> ponger() end),
    fold(N, 0, fun(_, Value) -> Partner ! {ping, self(), Value}, receive {pong, Next} -> Next after 5000 -> 0 end end);
run(send_request, _, N) ->
    {ok, Server} = gen_server:start(?MODULE, 0, []),
    fold(N, 0, fun(_, _) ->
        {reply, Value} = gen_server:receive_response(gen_server:send_request(Server, next), 5000),
        Value
    end);
run(group, Most, N) ->
    %% A plain list, since pg takes quadratic time to fill a large group.
    Main = self(),
    Count = min(Most, N div 10),
    Members = [spawn(fun() -> listen(Main, 0) end) || _ <- lists:seq(1, Count)],
    gather(Count, 0),
    peer_erlang:restart_clock(),
    sum(N div (10 * Count), fun() ->
        times(10, fun(_) -> lists:foreach(fun(Pid) -> Pid ! {done, 1} end, Members) end),
        gather(Count, 0)
    end);
%% Lifetimes

run(parked, _, N) ->
    peer_erlang:run(idle, N);
run(pool, Size, N) ->
    register(pool, spawn(fun() -> pool([spawn(fun worker/0) || _ <- lists:seq(1, Size)], queue:new()) end)),
    crowd(100, fun(_) -> sum(N div 100, fun() -> gen_server:call(pool, next) end) end);
run(blocking, Callers, N) ->
    crowd(Callers, fun(_) -> sum(N div Callers, fun() -> dirty_io = erts_debug:dirty_io(scheduler, type), 1 end) end);
run(scope, Most, N) ->
    Main = self(),
    Count = min(Most, N),
    process_flag(trap_exit, true),
    process_flag(message_queue_data, off_heap),
    sum(N div Count, fun() ->
        times(Count, fun(_) -> spawn_link(fun() -> Main ! {done, 1} end) end),
        sum(2 * Count, fun() -> receive {done, Value} -> Value; {'EXIT', _, normal} -> 0 end end)
    end);
run(monitor, _, N) ->
    Target = spawn(fun() -> ponger() end),
    sum(N, fun() -> demonitor(monitor(process, Target), [flush]), 1 end);
run(kill, Most, N) ->
    live_and_die(min(Most, N), N, fun(_) -> ok end, fun(Hub, Crowd) -> [exit(Pid, kill) || Pid <- [Hub | Crowd]] end);
run(links, Most, N) ->
    live_and_die(min(Most, N), N, fun erlang:link/1, fun(Hub, _) -> exit(Hub, kill) end);
%% Load

run(arm_cancel, _, N) ->
    sum(N, fun() -> true = is_integer(erlang:cancel_timer(erlang:send_after(3600000, self(), {done, 1}))), 1 end);
run(sleepers, _, N) ->
    Count = min(N div 10, 10000),
    crowd(Count, fun(I) -> fold(N div Count, 0, fun(Round, Sum) -> timer:sleep(1 + (I + Round) rem 3), Sum + 1 end) end);
run(unbounded, _, N) ->
    Main = self(),
    Consumer = spawn(fun Consume() -> Main ! {done, gather(1000, 0)}, Consume() end),
    sum(N div 1000, fun() -> times(1000, fun(_) -> Consumer ! {done, 1} end), gather(1, 0) end);
run(dead_letters, _, N) ->
    {Gone, _} = spawn_monitor(fun() -> ok end),
    receive {'DOWN', _, _, _, _} -> ok end,
    crowd(64, fun(_) -> sum(N div 64, fun() -> Gone ! {ping, Gone, 0}, 1 end) end);
run(_, _, _) ->
    halt(3).

fold(N, First, Step) -> fold(1, N, First, Step).
fold(I, N, Value, _) when I > N -> Value;
fold(I, N, Value, Step) -> fold(I + 1, N, Step(I, Value), Step).

times(N, Step) -> times(1, N, Step).
times(I, N, _) when I > N -> ok;
times(I, N, Step) -> Step(I), times(I + 1, N, Step).

sum(N, Step) -> sum(N, Step, 0).
sum(0, _, Sum) -> Sum;
sum(N, Step, Sum) -> sum(N - 1, Step, Sum + Step()).

%% The sum of what Count processes return.
crowd(Count, Body) ->
    Main = self(),
    times(Count, fun(I) -> spawn(fun() -> Main ! {done, Body(I)} end) end),
    gather(Count, 0).

creature(Mall, Colour, Met) ->
    Mall ! {visit, self(), Colour},
    receive
        {visit, Other, Its} ->
            New = (6 - Colour - Its) rem 3,
            Other ! {recolour, New},
            creature(Mall, New, Met + 1);
        {recolour, New} -> creature(Mall, New, Met + 1);
        stop -> Mall ! {done, Met}
    end.

arbitrator(Eating) ->
    receive
        {hungry, From, Seat, Neighbours} when Eating band Neighbours =:= 0 ->
            From ! {done, 1},
            arbitrator(Eating bor Seat);
        {fed, Seat} -> arbitrator(Eating bxor Seat)
    end.

barber(Room) -> receive Customer -> Customer ! {done, 1}, Room ! pong, barber(Room) end.

customer(Room) ->
    Room ! {enter, self()},
    receive full -> customer(Room); {done, _} -> ok end.

room(Shop, Barber, Chairs, Taken) ->
    receive
        {enter, Customer} when Taken > 10 ->
            Customer ! full,
            room(Shop, Barber, Chairs, Taken);
        {enter, Customer} ->
            Taken =:= 0 andalso (Barber ! Customer),
            room(Shop, Barber, queue:in(Customer, Chairs), Taken + 1);
        pong ->
            Rest = queue:drop(Chairs),
            Taken > 1 andalso (Barber ! queue:get(Rest)),
            Shop ! {done, 1},
            room(Shop, Barber, Rest, Taken - 1)
    end.

buffer(Items, Count) ->
    receive
        {put, From, Item} when Count < 50 ->
            From ! pong,
            buffer(queue:in(Item, Items), Count + 1);
        {take, From} when Count > 0 ->
            {{value, Item}, Rest} = queue:out(Items),
            From ! {done, Item},
            buffer(Rest, Count - 1)
    end.

filter(Main, Primes) ->
    receive
        stop -> Main ! {done, Primes};
        Prime -> sift(Prime, spawn(fun() -> filter(Main, Primes + 1) end))
    end.

sift(Prime, Next) ->
    receive
        stop -> Next ! stop;
        Number when Number rem Prime =:= 0 -> sift(Prime, Next);
        Number -> Next ! Number, sift(Prime, Next)
    end.

moves(Board) -> [[Column | Board] || Column <- [0, 1, 2, 3, 4, 5, 6, 7, 8], is_safe(Column, Board, 1)].

is_safe(_, [], _) -> true;
is_safe(Column, [Other | _], Distance) when Other =:= Column; abs(Other - Column) =:= Distance -> false;
is_safe(Column, [_ | Rest], Distance) -> is_safe(Column, Rest, Distance + 1).

search(_, 9) -> 1;
search(Board, Filled) -> lists:sum([search(Next, Filled + 1) || Next <- moves(Board)]).

solver(Main) ->
    receive
        {board, Board, Filled} when Filled < 4 ->
            [Main ! {board, Next, Filled + 1} || Next <- moves(Board)],
            Main ! {searched, 0};
        {board, Board, Filled} -> Main ! {searched, search(Board, Filled)}
    end,
    solver(Main).

deal(_, Dealt, Dealt, Solutions) -> Solutions;
deal(Solvers, Dealt, Searched, Solutions) ->
    receive
        {board, _, _} = Board -> element(Dealt rem 20 + 1, Solvers) ! Board, deal(Solvers, Dealt + 1, Searched, Solutions);
        {searched, More} -> deal(Solvers, Dealt, Searched + 1, Solutions + More)
    end.

bounce(Payload, N) ->
    Main = self(),
    Mirror = spawn(fun Reflect() -> receive Bytes -> Main ! Bytes, Reflect() end end),
    Mirror ! Payload,
    sum(N, fun() -> receive Bytes -> Mirror ! Bytes, 1 end end).

clauses(Main) ->
    receive
        ?CLAUSE(0); ?CLAUSE(1); ?CLAUSE(2); ?CLAUSE(3); ?CLAUSE(4); ?CLAUSE(5); ?CLAUSE(6);
        ?CLAUSE(7); ?CLAUSE(8); ?CLAUSE(9); ?CLAUSE(10); ?CLAUSE(11); ?CLAUSE(12); ?CLAUSE(13);
        ?CLAUSE(14); ?CLAUSE(15); ?CLAUSE(16); ?CLAUSE(17); ?CLAUSE(18); ?CLAUSE(19)
    end,
    clauses(Main).

listen(Main, Heard) -> Main ! {done, Heard}, listen(Main, gather(10, 0)).

%% OTP has no pool. This one has no supervision either.
pool(Idle, Jobs) ->
    receive
        {idle, Worker} ->
            case queue:out(Jobs) of
                {{value, Job}, Rest} -> Worker ! Job, pool(Idle, Rest);
                {empty, _} -> pool([Worker | Idle], Jobs)
            end;
        Job when Idle =:= [] -> pool(Idle, queue:in(Job, Jobs));
        Job -> hd(Idle) ! Job, pool(tl(Idle), Jobs)
    end.

worker() -> receive {'$gen_call', From, next} -> gen_server:reply(From, 1), pool ! {idle, self()}, worker() end.

live_and_die(Count, N, Join, End) ->
    Main = self(),
    process_flag(message_queue_data, off_heap),
    sum(N div Count, fun() ->
        Hub = spawn(fun() -> ponger() end),
        Body = fun() -> Join(Hub), Main ! {done, 1}, ponger() end,
        Crowd = [element(1, spawn_monitor(Body)) || _ <- lists:seq(1, Count)],
        gather(Count, 0),
        End(Hub, Crowd),
        sum(Count, fun() -> receive {'DOWN', _, _, _, killed} -> 1 end end)
    end).

init(Count) -> {ok, Count}.
handle_call(next, _, Count) -> {reply, Count + 1, Count + 1}.
handle_cast({ping, From, Value}, Count) -> From ! {pong, Value + 1}, {noreply, Count}.
