local failure = check_mark(request.mark)
if failure then return failure end
if not is_learner(request.learner) then return refused('the lease on learning has passed on') end
if not is_whole(request.snapshot) then return refused('the staged snapshot is not whole') end
if request.mark[1] < number('snapshot_sequence') then return refused('a newer snapshot stands') end
adopt_snapshot(request.snapshot, request.mark[1], request.mark[2])
