# What follows from an estimate.


rule certificate:
    """Check the paper's guarantees."""
    input:
        game=made_by("game"),
        samples=made_by("samples"),
        estimate=made_by("estimate"),
    output:
        certificate=directory("data/stages/{experiment}/certificate/{batch}/{key}"),
    log:
        "logs/certificate/{experiment}.{batch}.{key}.log",
    benchmark:
        "logs/certificate/{experiment}.{batch}.{key}.tsv"
    conda:
        environment
    threads: cores
    resources:
        mem_mb=memory,
        runtime=minutes,
    shell:
        COMPUTE


rule equilibria:
    """Solve for equilibria and the team optimum, and check them in the game or the simulator."""
    input:
        estimate=made_by("estimate"),
        samples=made_by("samples"),
        game=made_by("game"),
    output:
        equilibria=directory("data/stages/{experiment}/equilibria/{batch}/{key}"),
    log:
        "logs/equilibria/{experiment}.{batch}.{key}.log",
    benchmark:
        "logs/equilibria/{experiment}.{batch}.{key}.tsv"
    conda:
        environment
    threads: cores
    resources:
        mem_mb=or_as_query("mem_mb", memory),
        runtime=or_as_query("runtime", minutes),
    shell:
        COMPUTE


rule subset:
    """Refit on a fraction of the samples."""
    input:
        samples=made_by("samples"),
    output:
        subset=directory("data/stages/{experiment}/subset/{batch}/{key}"),
    log:
        "logs/subset/{experiment}.{batch}.{key}.log",
    benchmark:
        "logs/subset/{experiment}.{batch}.{key}.tsv"
    priority: -1  # little waits for it, so it fills the gaps that longer chains leave
    conda:
        environment
    threads: cores
    resources:
        mem_mb=memory,
        runtime=minutes,
    shell:
        COMPUTE


rule learning_curve:
    """Compare the estimate with refits on subsets of the samples. Those of a small problem are made here."""
    input:
        samples=made_by("samples"),
        estimate=made_by("estimate"),
        subsets=made_by("subset"),
    output:
        learning_curve=directory("data/stages/{experiment}/learning_curve/{batch}/{key}"),
    log:
        "logs/learning_curve/{experiment}.{batch}.{key}.log",
    benchmark:
        "logs/learning_curve/{experiment}.{batch}.{key}.tsv"
    conda:
        environment
    threads: cores
    resources:
        mem_mb=memory,
        runtime=minutes,
    shell:
        COMPUTE


rule next:
    """Choose the joint actions that are worth adding to a table."""
    input:
        samples=made_by("samples"),
    output:
        next=directory("data/stages/{experiment}/next/{batch}/{key}"),
    log:
        "logs/next/{experiment}.{batch}.{key}.log",
    benchmark:
        "logs/next/{experiment}.{batch}.{key}.tsv"
    priority: 1  # it needs no estimate, so it runs beside one
    conda:
        environment
    threads: cores
    resources:
        mem_mb=memory,
        runtime=minutes,
    shell:
        COMPUTE
