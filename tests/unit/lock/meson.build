tests = ['lock']
