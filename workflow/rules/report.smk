def final_outputs(d):
    return [f"results/{d}/summary.json", f"results/{d}/inference.json"]
