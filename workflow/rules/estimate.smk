# From samples to a graph. A large fit is cut into blocks of players, and a small one needs only `estimate`.


rule penalty:
    """Compute the penalty of equation 26, from the true game."""
    input:
        game=made_by("game"),
        samples=made_by("samples"),
    output:
        penalty=directory("data/stages/{experiment}/penalty/{batch}/{key}"),
    log:
        "logs/penalty/{experiment}.{batch}.{key}.log",
    benchmark:
        "logs/penalty/{experiment}.{batch}.{key}.tsv"
    conda:
        environment
    threads: cores
    resources:
        mem_mb=memory,
        runtime=minutes,
    shell:
        COMPUTE


rule pool:
    """Learn what players have in common, ahead of the blocks."""
    input:
        samples=made_by("samples"),
    output:
        pooled=directory("data/stages/{experiment}/pool/{batch}/{key}"),
    log:
        "logs/pool/{experiment}.{batch}.{key}.log",
    benchmark:
        "logs/pool/{experiment}.{batch}.{key}.tsv"
    conda:
        environment
    threads: cores
    resources:
        mem_mb=memory,
        runtime=minutes,
    shell:
        COMPUTE


rule block:
    """Estimate a block of players."""
    input:
        samples=made_by("samples"),
        penalty=made_by("penalty"),
        pooled=made_by("pool"),
    output:
        block=directory("data/stages/{experiment}/block/{batch}/{key}"),
    log:
        "logs/block/{experiment}.{batch}.{key}.log",
    benchmark:
        "logs/block/{experiment}.{batch}.{key}.tsv"
    conda:
        environment
    threads: cores
    resources:
        mem_mb=memory,
        runtime=minutes,
    shell:
        COMPUTE


rule estimate:
    """Estimate every player, or join their blocks."""
    input:
        samples=made_by("samples"),
        penalty=made_by("penalty"),
        blocks=made_by("block"),
    output:
        estimate=directory("data/stages/{experiment}/estimate/{batch}/{key}"),
    log:
        "logs/estimate/{experiment}.{batch}.{key}.log",
    benchmark:
        "logs/estimate/{experiment}.{batch}.{key}.tsv"
    conda:
        environment
    threads: cores
    resources:
        mem_mb=memory,
        runtime=minutes,
    shell:
        COMPUTE


rule graph:
    """Assemble the graph, and score it where the truth is known."""
    input:
        estimate=made_by("estimate"),
        game=made_by("game"),
        certificate=made_by("certificate"),
    output:
        graph=directory("data/stages/{experiment}/graph/{batch}/{key}"),
    log:
        "logs/graph/{experiment}.{batch}.{key}.log",
    benchmark:
        "logs/graph/{experiment}.{batch}.{key}.tsv"
    localrule: True
    conda:
        environment
    threads: cores
    resources:
        mem_mb=memory,
        runtime=minutes,
    shell:
        COMPUTE
